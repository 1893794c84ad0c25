"""Outside programs that tests use as independent judges."""

import importlib.util
import shutil

import pytest

INSTALL_HINTS = {
    "flang-22": "apt-get install flang-22",
    "fir-opt-22": "apt-get install flang-22",
    "opt-22": "apt-get install llvm-22",
    "llc-22": "apt-get install llvm-22",
    "ld.lld-22": "apt-get install lld-22",
    "clang-linker-wrapper-22": "apt-get install clang-22 clang-tools-22 liboffload-22-dev libomp-22-dev",
    "clang-22": "apt-get install clang-22",
    "gcc": "apt-get install gcc",
    "gfortran": "apt-get install gfortran",
    "gfortran-12": "apt-get install gfortran-12",
    "git": "apt-get install git",
    "npm": "apt-get install npm",
    "setpriv": "apt-get install util-linux",
    "tmux": "apt-get install tmux",
    "nvim": "micromamba install -c conda-forge nvim",
    "hx": "micromamba install -c conda-forge helix",
    "emacs": "micromamba install -c conda-forge emacs",
    "nvcc": "install the CUDA toolkit",
    "ptxas": "pip install -e '.[cuda]'",
}


def tool(name):
    """The program's path. Without it the test is skipped, which `--no-skips` turns into a failure."""
    __tracebackhide__ = True
    hint = INSTALL_HINTS[name]
    return _from_cuda_extra(name) or shutil.which(name) or pytest.skip(f"{name} is missing; run: {hint}")


def _from_cuda_extra(name):
    if name != "ptxas" or not (
        importlib.util.find_spec("cuda") and importlib.util.find_spec("cuda.pathfinder")
    ):
        return None
    from cuda.pathfinder import find_nvidia_binary_utility

    return find_nvidia_binary_utility(name)
