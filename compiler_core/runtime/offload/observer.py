"""What a data environment tells a checked run. A plain run has this class itself, which does nothing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from compiler_core.codegen.products import SourcePosition

if TYPE_CHECKING:
    from compiler_core.runtime.offload.environment import MapEntry
    from compiler_core.runtime.offload.storage import DeviceBlock


class Observer:
    """Addresses are the host's, and a `shift` leads to the device's."""

    def of_private_copies(self) -> Observer:
        return self

    def placed(self, block: DeviceBlock) -> None:
        pass

    def removed(self, block: DeviceBlock) -> None:
        pass

    def fitted(self, entries: Sequence[MapEntry], at: SourcePosition) -> Sequence[MapEntry]:
        """The entries to map in the place of these."""
        return entries

    def mapped(self, entry: MapEntry, shift: int, at: SourcePosition | None) -> None:
        """Without a directive, it is present for good."""

    def unmapped(self, begin: int, at: SourcePosition | None) -> None:
        pass

    def copied(self, name: str, begin: int, end: int, shift: int, flags: int, at: SourcePosition) -> None:
        """After the copy. `flags` has its direction, and whether it is made `always`."""

    def not_copied(self, entry: MapEntry, to_device: bool, at: SourcePosition) -> None:
        """The entry asks for a copy, but its data was present before."""

    def refused(self, entry: MapEntry, is_absent: bool, at: SourcePosition) -> None:
        """It is not present though it must be, or it reaches beyond what is."""

    def launching(self, entries: Sequence[MapEntry], at: SourcePosition) -> Callable[[], None] | None:
        """After the entries are mapped. Gives what a repetition of the launch must call instead."""

    def allocated(self, address: int) -> None:
        """By `omp_target_alloc`."""

    def overwritten(self, address: int, size: int) -> None:
        """By the runtime, on either side."""

    def unseen(self, address: int) -> None:
        """The variable at this address of either side may change in a way that is not told."""


UNOBSERVED = Observer()
