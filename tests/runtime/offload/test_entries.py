"""How the runtime reads what compiled code lists."""

from compiler_core.codegen import abi
from compiler_core.runtime.offload.entries import with_holders
from compiler_core.runtime.offload.environment import Item


def test_members_find_their_holders_among_more_items_than_a_map_type_can_number():
    holders = range(0, 70_000, 4)
    numbers = {holder + 2: holder % 0xFFFF + 1 for holder in holders}
    items = [Item(0, 0, 1, numbers.get(at, 0) << abi.MEMBER_SHIFT, "") for at in range(70_000)]
    assert [at for at, item in enumerate(with_holders(items)) if item.is_holder] == list(holders)
