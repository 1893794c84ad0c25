"""`omp-lsp explain`"""

from argparse import Namespace
from difflib import get_close_matches

from compiler_core.checks.reference import CODES, documentation
from omp_lsp.cli.status import SUCCEEDED, WrongCall
from omp_lsp.cli.terminal import write_result


def run(arguments: Namespace) -> int:
    if arguments.code not in CODES:
        close = get_close_matches(arguments.code, CODES, n=1)
        advice = f"did you mean {close[0]}?" if close else f"the codes are {', '.join(CODES)}"
        raise WrongCall(f"there is no diagnostic {arguments.code}; {advice}")
    write_result(documentation(arguments.code))
    return SUCCEEDED
