"""Format specifications. Lowering reads the constant ones to refuse bad ones early, and a run reads all."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count, islice, repeat
from typing import cast

from compiler_core.patterns import regex
from compiler_core.records import NamedTuple

_MAX_NESTING = 50
_LONGEST_ROW = 2000
_MAX_NUMBER_DIGITS = 9
_LITERAL = regex(r"'(?:[^']|'')*'|\"(?:[^\"]|\"\")*\"")
_TRAILING_DIGITS = regex(r"\d+$")
_NUMBER = rf"\d{{1,{_MAX_NUMBER_DIGITS}}}(?!\d)"
_ITEM = regex(
    rf"""(?P<count>\*(?=\()|[-+]{_NUMBER}(?=p)|{_NUMBER})?
    (?: (?P<plain>b[nz]|d[cpt]|ex|r[udzncp]|s[ps]?|[xp/:$(),'])
      | (?P<name>e[ns]?|t[lr]?|[ibozfdgla])
        (?P<width>{_NUMBER})? (?:\.(?P<digits>{_NUMBER}) (?:e(?P<exponent>{_NUMBER}))?)? )""",
    re.VERBOSE | re.ASCII,
)
REAL_EDITS = frozenset({"f", "e", "en", "es", "d"})
DATA_EDITS = REAL_EDITS | {"i", "b", "o", "z", "g", "l", "a"}


class BadFormat(Exception):
    pass


class Edit(NamedTuple):
    """A descriptor. `'` is a string, and the number of `x`, `p` or a tab is its `width`."""

    name: str
    width: int | None = None
    digits: int | None = None
    exponent: int | None = None
    text: str = ""


class Group(NamedTuple):
    times: int | None
    """`None` for `*`."""
    items: Sequence[Edit | Group]
    parenthesised: bool = True


REVERSION = Edit(")")


def _compact(text: str) -> tuple[str, list[str]]:
    """Up to the last parenthesis, without blanks, and with `'` in the place of each of the strings."""
    kept: list[str] = []
    strings, at, depth = [], 0, 0
    while at < len(text) and (depth or not kept):
        letter, at = text[at].lower(), at + 1
        if letter in "'\"":
            if not (literal := _LITERAL.match(text, at - 1)):
                raise BadFormat("a string in the format is not closed")
            strings.append(literal[0][1:-1].replace(letter * 2, letter))
            letter, at = "'", literal.end()
        elif letter == "h" and (length := _TRAILING_DIGITS.search("".join(kept[-_MAX_NUMBER_DIGITS:]))):
            del kept[-len(length[0]) :]
            strings.append(text[at : at + int(length[0])])
            letter, at = "'", at + int(length[0])
        depth += (letter == "(") - (letter == ")")
        if letter not in " \t":
            kept.append(letter)
    if depth or kept[:1] != ["("]:
        raise BadFormat("the format is not enclosed in parentheses")
    return "".join(kept), strings


def _sized(item: re.Match[str]) -> Edit:
    name = item["name"]
    width, digits, exponent = (int(item[key]) if item[key] else None for key in Edit._fields[1:4])
    if width is None and name == "l":  # As in gfortran.
        width = 1
    if width is None and name != "a":
        raise BadFormat(f"`{item[0]}` in the format needs a width")
    if digits is None and (name in REAL_EDITS or (name == "g" and width)):
        raise BadFormat(f"`{item[0]}` in the format needs a number of digits")
    takes_text = name[0] in "alt"
    if (takes_text and (width == 0 or digits is not None)) or (exponent is not None and name[0] not in "eg"):
        raise BadFormat(f"`{item[0]}` in the format is not a descriptor")
    return Edit(name, width, digits, exponent)


def _descriptor(item: re.Match[str], strings: Iterator[str]) -> Edit | Group:
    name, number = item["name"] or item["plain"], int(item["count"] or 1)
    if name in ("dt", "ex"):
        raise BadFormat(f"the descriptor `{name}` is not supported")
    if name == "x" or (name == "p" and item["count"]):
        return Edit(name, number)
    if name == "p" or not number or (item["count"] and name not in DATA_EDITS and name != "/"):
        raise BadFormat(f"`{item[0]}` in the format is not a descriptor")
    edit = _sized(item) if item["name"] else Edit(name, text=next(strings) if name == "'" else "")
    return edit if number == 1 else Group(number, [edit], parenthesised=False)


def _has_data(items: Sequence[Edit | Group]) -> bool:
    return any(item.name in DATA_EDITS if isinstance(item, Edit) else _has_data(item.items) for item in items)


@lru_cache(maxsize=1024)
def parse(text: str) -> Sequence[Edit | Group]:
    compact, found = _compact(text)
    strings, at = iter(found), 0
    open_groups: list[tuple[int | None, list[Edit | Group]]] = []
    while True:
        if not (item := _ITEM.match(compact, at)) or (item["count"] and item["plain"] in (")", ",")):
            raise BadFormat(f"the format cannot be read from `{compact[at : at + 10]}` on")
        at = item.end()
        if item["plain"] == "(":
            open_groups.append((None if item["count"] == "*" else int(item["count"] or 1), []))
            if len(open_groups) > _MAX_NESTING:
                raise BadFormat(f"the format is nested deeper than the limit of {_MAX_NESTING}")
        elif item["plain"] == ")":
            group = Group(*open_groups.pop())
            if not open_groups:
                return group.items
            if group.times == 0 or (group.times is None and not _has_data(group.items)):
                raise BadFormat("a group in the format is repeated never, or for ever without an item")
            open_groups[-1][1].append(group)
        elif item["plain"] != ",":
            open_groups[-1][1].append(_descriptor(item, strings))


def _expanded(items: Sequence[Edit | Group]) -> Iterator[Edit]:
    for item in items:
        if isinstance(item, Edit):
            yield item
        elif not item.parenthesised:
            yield from repeat(cast(Edit, item.items[0]), item.times or 0)
        else:
            for _ in count() if item.times is None else repeat(0, item.times):
                yield from _expanded(item.items)


def _after_reversion(items: Sequence[Edit | Group]) -> Sequence[Edit | Group]:
    groups = [at for at, item in enumerate(items) if isinstance(item, Group) and item.parenthesised]
    return items[groups[-1] :] if groups else items


@lru_cache(maxsize=1024)
def plain_row(text: str) -> Sequence[Edit]:
    """The edits from one reversion to the next. There are none if it is long, or a record ends elsewhere."""
    items = parse(text)
    whole, row = (list(islice(_expanded(part), _LONGEST_ROW)) for part in (items, _after_reversion(items)))
    is_plain = len(whole) < _LONGEST_ROW and all(edit.name != "/" for edit in whole)
    return [edit for edit in row if edit.name != ":"] if is_plain else ()


def edits(text: str) -> Iterator[Edit]:
    """In the order of use, with `REVERSION` at each end after which an item can be taken."""
    items = parse(text)
    yield from _expanded(items)
    again = _after_reversion(items)
    while _has_data(again):
        yield REVERSION
        yield from _expanded(again)
