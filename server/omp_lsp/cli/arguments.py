"""The command line's grammar. Each command's module is imported only when it is to run."""

import importlib
from argparse import (
    SUPPRESS,
    ArgumentParser,
    ArgumentTypeError,
    Namespace,
    RawDescriptionHelpFormatter,
    _ArgumentGroup,
)
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import get_args

from compiler_core import __version__
from compiler_core.codegen.arch import parse_arch
from compiler_core.project.options import DEFINE, LINK_ITEM, MOST_RANKS, link_item
from compiler_core.results import Side, Stage
from omp_lsp.cli.status import WRONG_CALL

Command = Callable[[Namespace], int]

_MODULES = {"run": "run_program"}  # A module called `run` would hide the package's function.

_EXAMPLES = {
    "init": ("", "-DNX=100 path/to/project"),
    "check": (
        "src/",
        "--fix -DUSE_GPU -Iinclude src/solver.F90",
        "src/ --strict --baseline known.json --format github",
    ),
    "explain": ("lost-device-write",),
    "kernels": ("src/ --format json",),
    "ir": ("solver.f90 --line 12", "solver.f90 --line 12 --stage asm --arch sm_90"),
    "build": ("src/ --arch gfx90a -o kernels/",),
    "port": (
        "solver.f90 --from loop --line 40",
        "src/ --from parallel --write",
        "main.f90 --data --line 25 --write",
    ),
    "doctor": ("src/solver.F90",),
    "run": (
        "main.f90 --trace -- 1000",
        "main.f90 --check",
        "main.f90 --ranks 2 --link timer.o --without pnetcdf",
    ),
}
_EPILOG = """\
Start with `omp-lsp check src/`. Macros and include folders come from
compile_commands.json, or go in omp-lsp.toml, which `omp-lsp init` starts. If a
name is unknown or a kernel is missing, `omp-lsp doctor` says why.
`omp-lsp COMMAND --help` has examples.

exit status:
  0  success (for run, the program's own status is passed on)
  1  an error in the source, a kernel that was not built, or a port left undone
  2  a wrong call, or a path that cannot be read or written"""


def parse(argv: Sequence[str]) -> tuple[Command, Namespace]:
    parser = _parser()
    cut = argv.index("--") if "--" in argv and argv[0] == "run" else len(argv)
    arguments = parser.parse_args(argv[:cut], Namespace(arguments=argv[cut + 1 :], no_cache=False))
    if not argv:
        parser.exit(WRONG_CALL, parser.format_help())
    if arguments.stdio == bool(arguments.command):
        parser.error("give either a command or --stdio")
    module = (
        "omp_lsp.serve"
        if arguments.stdio
        else f"omp_lsp.cli.{_MODULES.get(arguments.command, arguments.command)}"
    )
    return importlib.import_module(module).run, arguments


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="omp-lsp",
        description="A language server and incremental compiler for Fortran with OpenMP offload.",
        epilog=_EPILOG,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"omp-lsp {__version__}")
    parser.add_argument("--stdio", action="store_true", help="serve LSP on standard input and output")
    _no_cache(parser)
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND")

    def command(name: str, does: str, *options: Callable[[ArgumentParser], None]) -> ArgumentParser:
        subparser = commands.add_parser(
            name,
            help=does,
            description=f"{name}: {does}",
            epilog="examples:" + "".join(f"\n  omp-lsp {name} {rest}".rstrip() for rest in _EXAMPLES[name]),
            formatter_class=RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        for add in options:
            add(subparser)
        return subparser

    init = command("init", "write an omp-lsp.toml with the macros that turn target regions on", _flags)
    init.add_argument("folder", nargs="?", type=Path, metavar="DIR", help="default: the project's root")

    check = command("check", "print the diagnostics that an editor shows", _paths, _project)
    _format(check, "sarif", "github")
    check.add_argument("--fix", action="store_true", help="first apply the safe fixes to the files")
    check.add_argument("--unchecked", action="store_true", help="also report where the rules lost track")
    baseline = check.add_mutually_exclusive_group()
    baseline.add_argument("--baseline", type=Path, metavar="FILE", help="report only what it does not record")
    baseline.add_argument(
        "--write-baseline", type=Path, metavar="FILE", help="record the findings as accepted"
    )
    check.add_argument("--strict", action="store_true", help="exit with 1 for warnings too")

    explain = command("explain", "print a diagnostic's documentation")
    explain.add_argument("code", metavar="CODE", help="what check prints in brackets")

    command("kernels", "list the target regions, with their modes and variables", _paths, _format, _project)

    ir = command("ir", "print a file's or a kernel's IR", _kernel, _project)
    ir.add_argument("file", type=Path, metavar="FILE", help="a Fortran file")
    ir.add_argument("--side", choices=get_args(Side), default="device", help="default: device")
    ir.add_argument(
        "--stage",
        choices=get_args(Stage),
        default="mlir",
        help="default: mlir; llvm is the form before the runtime is linked in, asm the final one",
    )
    ir.add_argument("--locations", action="store_true", help="end each MLIR operation in its source position")

    build = command(
        "build", "compile kernels, and describe them in DIR/manifest.json", _paths, _kernel, _project
    )
    build.add_argument("-o", dest="output", type=Path, required=True, metavar="DIR", help="where to write")

    port = command(
        "port", "print a diff that offloads loops, or keeps their data on the device", _paths, _project
    )
    job = port.add_mutually_exclusive_group(required=True)
    job.add_argument(
        "--from",
        dest="origin",
        choices=("loop", "parallel", "concurrent", "openacc"),
        help="offload plain loops, `parallel do`, `do concurrent` or OpenACC",
    )
    job.add_argument("--data", action="store_true", help="keep data on the device across a loop or a call")
    port.add_argument("--line", type=_line_index, metavar="N", help="only what stands at this line")
    port.add_argument("--keep", action="store_true", help="keep OpenACC's directives beside the new ones")
    port.add_argument("--write", action="store_true", help="change the files, and print no diff")

    doctor = command("doctor", "show the flags in force, and what is missing", _project)
    doctor.add_argument(
        "path", nargs="?", type=Path, default=Path(), metavar="PATH", help="a file or a folder (default: .)"
    )

    run = command("run", "compile and run a program; what follows -- are its arguments", _project)
    run.add_argument(
        "files", nargs="+", type=Path, metavar="FILE", help="the main program's file; its modules are found"
    )
    run.add_argument(
        "--device",
        choices=("auto", "cpu", "cuda"),
        help="auto, the default, is cuda if there is a GPU; cpu has memory of its own, as a GPU does",
    )
    run.add_argument("--trace", action="store_true", help="print each launch and copy, and their totals")
    run.add_argument(
        "--trace-totals", action="store_true", help="print only the totals, by line and by variable"
    )
    run.add_argument("--transfers", type=Path, metavar="FILE", help="write those totals to a file, in JSON")
    run.add_argument(
        "--check",
        action="store_true",
        help="watch the run on the cpu device, and name the line of each mistake",
    )
    run.add_argument(
        "--findings", type=Path, metavar="FILE", help="write what --check finds to a file, in check's JSON"
    )
    run.add_argument("--ranks", type=_ranks, metavar="N", help="start N MPI processes; needs the mpi extra")
    run.add_argument(
        "--link",
        action="append",
        type=_link_item,
        default=[],
        metavar="FILE",
        help="an object, an archive or a library; also --link=-lNAME and --link=-LDIR",
    )
    run.add_argument(
        "--without",
        action="append",
        type=str.lower,
        default=[],
        metavar="MODULE",
        help="leave out the statements that need a module with no source",
    )
    for compiling in (build, run):
        compiling.add_argument(
            "--fast-math", action="store_true", help="let kernels reorder and approximate real arithmetic"
        )
    return parser


def _paths(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a Fortran file, or a folder")


def _format(parser: ArgumentParser, *more: str) -> None:
    parser.add_argument("--format", choices=("text", "json", *more), default="text", help="default: text")


def _kernel(parser: ArgumentParser) -> None:
    parser.add_argument("--line", type=_line_index, metavar="N", help="only the kernel that holds this line")
    parser.add_argument(
        "--arch", type=_arch, metavar="A", help="sm_NN, gfxNNN or cpu (default: as configured, or sm_80)"
    )


def _flags(group: ArgumentParser | _ArgumentGroup) -> None:
    group.add_argument(
        "-I", dest="include", action="append", type=Path, default=[], metavar="DIR", help="an include folder"
    )
    group.add_argument(
        "-D",
        dest="defines",
        action="append",
        type=_define,
        default=[],
        metavar="NAME[=VALUE]",
        help="a macro",
    )


def _project(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("project")
    _flags(group)
    group.add_argument(
        "--configuration", metavar="NAME", help="one of the project's (default: the first; for check, all)"
    )
    group.add_argument(
        "--root",
        type=Path,
        metavar="DIR",
        help="where modules are looked up (default: the nearest folder with settings or .git)",
    )
    _no_cache(group)


def _no_cache(group: ArgumentParser | _ArgumentGroup) -> None:
    # A command's default would hide the flag where it stands before the command.
    group.add_argument(
        "--no-cache", action="store_true", default=SUPPRESS, help="neither read nor write the cache on disk"
    )


def _line_index(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a line number; they count from 1")
    return int(text) - 1


def _define(text: str) -> str:
    if not DEFINE.fullmatch(text):
        raise ArgumentTypeError(f"{text!r} is not NAME or NAME=VALUE")
    return text


def _ranks(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= MOST_RANKS:
        raise ArgumentTypeError(f"{text!r} is not a number from 1 to {MOST_RANKS}")
    return int(text)


def _link_item(text: str) -> str:
    if not LINK_ITEM.fullmatch(text):
        raise ArgumentTypeError(f"{text!r} is not a file, -lNAME or -LDIR")
    return link_item(Path.cwd(), text)


def _arch(text: str) -> str:
    try:
        parse_arch(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None
    return text
