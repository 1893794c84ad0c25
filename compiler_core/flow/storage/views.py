"""Which part of an object an access touches, or an alias denotes.

Subscripts are those of the object itself. A dummy or a pointer that numbers the elements differently is
*unaligned*, and an access through it may touch any element of its view.

Where subscripts cannot tell two parts apart, a *tag* does. After `p => fields(i)` and `q => fields(j)` the
two have the tags `i` and `j`. A write through `p` is then seen by a read through `p`, and by one that has no
tag, but not by a read through `q`.
"""

from __future__ import annotations

from compiler_core.flow.access.affine import Box
from compiler_core.patterns import regex
from compiler_core.records import NamedTuple

PERHAPS = "?"
"""Starts the tag of an alias that may denote another object altogether. No access without it matches."""
_CONSTANT_TAG = regex(r"[\d,]+|(?P<getter>\w+)\((?:'[^']*'|[\d,])+\)")


class View(NamedTuple):
    box: Box = ()
    is_whole: bool = True
    is_aligned: bool = True
    tag: str = ""
    is_piece: bool = False
    """The same statement may choose another part each time, as `u(:, k)` or `fields(k)%u` does."""
    is_too_large: bool = False
    """It is a dummy that is declared with more elements than it was given."""

    def of_components(self) -> View:
        """For what lies in a structure, whose subscripts are not those of its components."""
        return View(tag=self.tag, is_piece=self.is_piece or not self.is_whole)

    def then(self, inner: View) -> View:
        """The part of the object that `inner` chooses through this view."""
        if self == WHOLE:
            return inner
        tag = self.tag if self.tag.startswith(PERHAPS) or not inner.tag else self.tag + inner.tag
        return View(
            inner.box if self.is_aligned and (inner.box or not inner.is_whole) else self.box,
            self.is_whole and inner.is_whole,
            self.is_aligned and inner.is_aligned,
            tag,
            self.is_piece or inner.is_piece,
            inner.is_too_large or (self.is_too_large and inner.is_whole),
        )


WHOLE = View()


def may_be_same(first: str, second: str) -> bool:
    """Whether accesses with these tags are taken to touch the same part."""
    return first == second or not ((first and second) or (first + second).startswith(PERHAPS))


def are_distinct(first: str, second: str) -> bool:
    """Whether they touch different parts: both were chosen in the same way, by different constants."""
    if first == second or not (first and second):
        return False
    one, other = _CONSTANT_TAG.fullmatch(first), _CONSTANT_TAG.fullmatch(second)
    return bool(one and other and one["getter"] == other["getter"])
