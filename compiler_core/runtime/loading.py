"""From a program's LLVM IR to code in this process.

A small side is optimised whole, which takes little time and gives the best code. So is code for a GPU. A
large one is loaded in tiers; see `devices/tiers.py`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future

from compiler_core.codegen.abi import MAIN_SYMBOL
from compiler_core.codegen.products import DeviceCode, HostCode, ProgramCode
from compiler_core.driver.objects import Compilers, Order
from compiler_core.driver.pieces import BODY, SplitModule
from compiler_core.driver.tiered import TieredCode
from compiler_core.records import NamedTuple
from compiler_core.runtime.devices.jit import JitLibrary
from compiler_core.runtime.devices.tiers import TieredLibrary

_MOST_WHOLE_ON_HOST, _MOST_WHOLE_ON_DEVICE = 150_000, 60_000
"""Characters of LLVM IR. Each takes about a third of a second."""
_LONG_LOOP, _LARGE_ARRAY_BYTES = 200_000, 4 * 2**20
"""With either, one launch may take as long as optimising its kernel."""

Side = Future[bytes] | TieredCode


class LoadedObject(NamedTuple):
    side: HostCode | DeviceCode
    binary: bytes
    symbol: str
    address: int
    """Of that function."""
    piece: tuple[str, bool] | None
    """Its function, and whether it is optimised. None for a whole side."""


class Loader:
    def __init__(self, program: ProgramCode, compilers: Compilers, pieces: str | None) -> None:
        """It starts compiling. `pieces` is that of the job."""
        self._compilers, self._pieces, self._name = compilers, pieces, str(program.files[:1])
        host, device = program.host, program.device
        self._program = program
        self.address_of: dict[Side, Callable[[str], int]] = {}
        """For each side, once it is loaded."""
        # Its host version runs only if a region is kept off the device, which most programs never do.
        self.device = self._side(device, [kernel.name for kernel in device.kernels], ())
        self.host = self._side(host, [MAIN_SYMBOL], host.regions)
        self._libraries: dict[Side, TieredLibrary] = {}

    def _side(self, code: HostCode | DeviceCode, entries: Iterable[str], spare: Iterable[str]) -> Side:
        is_host = isinstance(code, HostCode)
        is_large = len(code.llvm) > (_MOST_WHOLE_ON_HOST if is_host else _MOST_WHOLE_ON_DEVICE)
        if (is_large or self._pieces) and (isinstance(code, HostCode) or code.arch == "cpu"):
            module = SplitModule(code.llvm, is_host)
            module.only_optimised.update(module.functions if self._pieces == "optimised" else ())
            return TieredCode(module, entries, spare, self._compilers, self._name)
        return self._compilers.submit(Order("whole", code))

    def wait(self) -> None:
        for side in (self.host, self.device):
            side.wait() if isinstance(side, TieredCode) else side.result()

    def start(self) -> None:
        """The program is about to run."""
        self._compilers.stop_forking(any(isinstance(side, TieredCode) for side in (self.host, self.device)))

    def load(
        self, side: Side, imports: Mapping[str, int], guard: Callable[[Callable[[], int]], object]
    ) -> JitLibrary | bytes:
        """A whole side is given as its object."""
        if not isinstance(side, TieredCode):
            return side.result()
        library = self._libraries[side] = TieredLibrary(side, imports, guard)
        return library

    def objects(self) -> Iterator[LoadedObject]:
        """All that this processor runs."""
        host, device = self._program.host, self._program.device
        kernels = [kernel.name for kernel in device.kernels if device.arch == "cpu"]
        sides: tuple[tuple[Side, HostCode | DeviceCode, list[str]], ...] = (
            (self.host, host, [MAIN_SYMBOL]),
            (self.device, device, kernels),
        )
        for side, code, symbols in sides:
            if isinstance(side, TieredCode):
                for name, is_optimised, binary, address in self._libraries[side].loaded_pieces:
                    yield LoadedObject(code, binary, BODY, address, (name, is_optimised))
            elif symbols:
                yield LoadedObject(code, side.result(), symbols[0], self.address_of[side](symbols[0]), None)

    def before_launch(self, kernel: str, trips: int, largest_bytes: int) -> None:
        if (trips >= _LONG_LOOP or largest_bytes >= _LARGE_ARRAY_BYTES) and self.device in self._libraries:
            self._libraries[self.device].optimise_now(kernel)

    def close(self) -> bool:
        """Says whether a function ran for seconds without being optimised."""
        self._compilers.close()
        return sum(library.close() for library in self._libraries.values()) > 0
