"""Context selectors, by which a `metadirective` or `declare variant` chooses (OpenMP 5.2, chapter 7).

`ranked` takes the variants with their selectors, and the traits of one place in the program. It gives those
that can be chosen there, the best first. What only the run can tell is left in each as its conditions. In a
kernel,

    when(device={kind(host)}: a) when(user={condition(n > 9)}: b) when(construct={target}: c)

gives `c` alone, as it has the higher score and no condition.

The device is a GPU, also where the `cpu` device stands in for one. The implementation has no known vendor.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Generic, Literal, TypeVar

from compiler_core.patterns import regex
from compiler_core.records import NamedTuple, immutable
from compiler_core.syntax.directives import Argument, Word
from compiler_core.syntax.expressions import Constant, Expr

T = TypeVar("T")
Selector = Sequence[Argument]
Gpu = Literal["nvptx", "amdgcn"]

_ARCHITECTURES = {"nvptx": "nvptx", "nvptx64": "nvptx", "amdgcn": "amdgcn", "amdgpu": "amdgcn"}
_DEVICE_TRAITS = ("kind", "arch", "isa")
_CONSTRUCT = regex("target|teams|distribute|parallel|do|simd|dispatch|.+")


class UnsupportedSelector(Exception):
    pass


class Traits(NamedTuple):
    constructs: tuple[str, ...]
    """The leaves around the place, from the innermost `target` or else the outermost of all."""
    on_device: bool
    gpu: Gpu = "nvptx"


@immutable
class Choice(Generic[T]):
    variant: T
    conditions: tuple[Expr, ...] = ()
    needs_device: bool = False
    """It asks about the default device, and so holds only while that is not the host."""

    @property
    def is_certain(self) -> bool:
        return not self.conditions and not self.needs_device


class _Trait(NamedTuple):
    set: str
    name: str
    properties: tuple[Argument, ...]
    score: int

    @property
    def words(self) -> frozenset[str]:
        return frozenset(
            given.text
            if isinstance(given, Word)
            else given.value.lower()
            if isinstance(given, Constant)
            else "?"
            for given in self.properties
        )


def _traits(selector: Selector) -> Iterator[_Trait]:
    for group in selector:
        for trait in group.args if isinstance(group, Word) else (group,):
            if not (isinstance(group, Word) and isinstance(trait, Word)):
                raise UnsupportedSelector("this form of context selector is not supported")
            match trait.args:
                case (Word("score", (Constant("integer", score),)), *properties):
                    yield _Trait(group.text, trait.text, tuple(properties), int(score))
                case (Word("score"), *_):
                    raise UnsupportedSelector("a score that is not a literal is not supported")
                case properties:
                    names = _CONSTRUCT.findall(trait.text) if group.text == "construct" else [trait.text]
                    yield from (_Trait(group.text, name, tuple(properties), 0) for name in names)


def _holds(trait: _Trait, place: Traits) -> bool:
    """As far as that does not depend on the constructs, or on the run."""
    is_gpu = place.on_device or trait.set == "target_device"
    match trait.set.removeprefix("target_"), trait.name:
        case "construct", _ if not trait.properties:
            return True
        case "device", "kind" if trait.set == "device" or trait.words.isdisjoint(("host", "cpu", "any")):
            return trait.words <= {"any", *(("nohost", "gpu") if is_gpu else ("host", "cpu"))}
        case "device", "arch" if is_gpu or trait.words & _ARCHITECTURES.keys():
            return is_gpu and all(_ARCHITECTURES.get(word) == place.gpu for word in trait.words)
        case "implementation", "vendor" | "extension":
            return trait.words == {"unknown"}
        case "user", "condition" if len(trait.properties) == 1:
            return not (isinstance(trait.properties[0], Constant) and trait.words == {"false"})
    raise UnsupportedSelector(f"this `{trait.name}` in the selector `{trait.set}` is not supported")


def _score(traits: Sequence[_Trait], place: Traits) -> int | None:
    """None if the selector does not match."""
    if not all(_holds(trait, place) for trait in traits):
        return None
    score, outside = sum(trait.score for trait in traits), list(place.constructs)
    for name in reversed([trait.name for trait in traits if trait.set == "construct"]):
        if name not in outside:
            return None
        while outside.pop() != name:
            pass
        score += 2 ** len(outside)
    weights = (_DEVICE_TRAITS.index(trait.name) for trait in traits if trait.set.endswith("device"))
    return 1 + score + sum(2 ** (len(place.constructs) + weight) for weight in weights)


def _choice(variant: T, traits: Sequence[_Trait]) -> Choice[T]:
    asked = (given for trait in traits if trait.set == "user" for given in trait.properties)
    conditions = tuple(
        given for given in asked if isinstance(given, Expr) and not isinstance(given, Constant)
    )
    return Choice(variant, conditions, any(trait.set == "target_device" for trait in traits))


def ranked(variants: Sequence[tuple[Selector, T]], otherwise: T, place: Traits) -> list[Choice[T]]:
    """The last is certain, and no other is. Raises `UnsupportedSelector`."""
    parsed = [([*_traits(selector)], variant) for selector, variant in variants]
    matching = [
        (score, {(trait.set, trait.name, trait.words) for trait in traits}, _choice(variant, traits))
        for traits, variant in parsed
        if (score := _score(traits, place))
    ]
    # A selector that is part of another has the score 0.
    scores = [0 if any(own < other for _, other, _ in matching) else score for score, own, _ in matching]
    order = sorted(range(len(matching)), key=lambda number: -scores[number])
    choices = [*(matching[number][2] for number in order), Choice(otherwise)]
    return choices[: 1 + next(number for number, choice in enumerate(choices) if choice.is_certain)]
