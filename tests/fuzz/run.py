"""Fuzzes the preprocessor, the parsers and all that reads their results. Needs `pip install atheris`.

    python -m tests.fuzz.run reading|checking CORPUS FAULTS [libFuzzer's flags, such as -max_total_time=600]

CORPUS is a folder of small Fortran files, to which new inputs are added. A fault does not end the run: FAULTS
gets the shortest input for each, and its traceback.
"""

import logging
import random
import re
import signal
import sys
import tempfile
import traceback
import zlib
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["compiler_core"]):
    from tests.fuzz import probe

from omp_lsp.common.interpreter import RECURSION_LIMIT

CPU_SECONDS = 5
TOKEN = re.compile(rb"\w+|\s+|.", re.DOTALL)
FIXED_FORM = re.compile(r"[cC*]\W|      ")
PIECES = [
    *(bytes([byte]) for byte in b"()[],:;=&!'\"%*/-.#\\\n\t0"),
    *b":: => (/ /) ** // .. /* */ ## () (:) (*) -1 1h 1.e 2147483647 99999999999999999999 _8 z'f'".split(),
    *b"N F( __LINE__ defined \xc2\xa0 \xc2\xb2 \xc4\xb0 \xd9\xa3 \xff".split(),
    *(b"\n%s\n" % line for line in (b"#if N", b"#ifdef N", b"#else", b"#endif", b'#include "a.h"', b"end")),
    *(b"\n" + start for start in (b"#define ", b"#if ", b"!$omp ", b"!$ ", b"     &", b"!$omp target\n")),
]

stage, corpus, faults = getattr(probe, sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3])
samples = [sample.read_bytes() for sample in corpus.iterdir()]
workspace = tempfile.TemporaryDirectory()


class TooSlow(BaseException):
    pass


class Reraise(logging.Handler):
    """The analysis logs a rule's fault and goes on, which would hide where it was."""

    def emit(self, record):
        if record.exc_info:
            raise record.exc_info[1]


def stop(*_):
    raise TooSlow


def mutate(data, most, seed):
    """Mostly by tokens and lines, as changed bytes seldom get past the parser."""
    chance = random.Random(seed)
    if chance.random() < 0.15:
        return atheris.Mutate(data, most)
    split = TOKEN.findall if chance.random() < 0.7 else lambda text: text.splitlines(keepends=True)
    parts = split(data)
    source = chance.choice([PIECES, parts, split(chance.choice(samples))]) or PIECES
    at, start = chance.randint(0, len(parts)), chance.randrange(len(source))
    parts[at : at + chance.choice([0, 1, 1, 3])] = source[start : start + chance.choice([0, 1, 1, 1, 4])]
    return b"".join(parts)[:most]


def keep(error, name, data):
    frame = traceback.extract_tb(error.__traceback__)[-1]
    kind = f"{type(error).__name__}-{Path(frame.filename).stem}-{zlib.crc32(frame.line.encode()):x}"
    path = faults / f"{kind}-{name}"
    if not path.exists() or path.stat().st_size > len(data):
        path.write_bytes(data)
        (faults / f"{kind}.txt").write_text("".join(traceback.format_exception(error, limit=-12)))


def try_input(data):
    text = data.decode("utf-8-sig", "surrogateescape")
    name = "a.F" if FIXED_FORM.match(text) else "a.F90"
    signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
    try:
        stage(Path(workspace.name, name), text)
    except (Exception, TooSlow) as error:
        keep(error, name, data)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


faults.mkdir(exist_ok=True)
sys.setrecursionlimit(RECURSION_LIMIT)
signal.signal(signal.SIGVTALRM, stop)
logging.basicConfig(level=logging.INFO, handlers=[Reraise()])
atheris.Setup([sys.argv[0], str(corpus), "-max_len=1500", *sys.argv[4:]], try_input, custom_mutator=mutate)
atheris.Fuzz()
