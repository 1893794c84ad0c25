"""Reads IR as MLIR prints it back, so that our layout and value names do not matter."""

import re
import subprocess

from tests.tools import tool

_REGION = re.compile(
    r"( *)omp\.(target|teams|parallel|distribute|wsloop|simd|taskloop|loop_nest"
    r"|masked|single|sections?|workshare)\b"
)


def accepted(text):
    done = subprocess.run([tool("fir-opt-22")], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def nest(text):
    """The operations with regions, outermost first. A `+` marks `omp.composite`."""
    lines, names = text.splitlines(), []
    for number, line in enumerate(lines):
        if op := _REGION.match(line):
            end = next(later for later in lines[number + 1 :] if later.startswith(op[1] + "}"))
            names.append(op[2] + "+" * ("omp.composite" in end))
    return " ".join(names)
