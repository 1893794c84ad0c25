"""How the runtime reads what compiled code lists."""

from compiler_core.codegen import abi
from compiler_core.runtime.offload.entries import with_parents
from compiler_core.runtime.offload.environment import MapEntry


def test_members_find_their_holders_among_more_items_than_a_map_type_can_number():
    parents = range(0, 70_000, 4)
    numbers = {holder + 2: holder % 0xFFFF + 1 for holder in parents}
    entries = [MapEntry(0, 0, 1, numbers.get(at, 0) << abi.MEMBER_SHIFT, "") for at in range(70_000)]
    assert [at for at, entry in enumerate(with_parents(entries)) if entry.is_parent] == list(parents)
