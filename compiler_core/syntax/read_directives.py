"""Reads OpenMP directives, as the tables in `spec` describe them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from difflib import get_close_matches
from functools import cache
from typing import cast

from compiler_core.source.macros import how_to_define
from compiler_core.spec.clauses import CLAUSES, ClauseSpec, Shape
from compiler_core.spec.directives import DIRECTIVES, Arguments
from compiler_core.spec.names import ClauseName, DirectiveName
from compiler_core.syntax.cursor import NAME, Cursor, ParseError, any_of, quote
from compiler_core.syntax.directives import Argument, Binding, Clause, Directive, Word
from compiler_core.syntax.expressions import Apply, Coindexed, Component, Name, TypeSpec
from compiler_core.syntax.grammar import arguments, expression, read
from compiler_core.syntax.type_specs import as_type

_COLON = r"(?<!:):(?!:)"
_CLAUSE = any_of(CLAUSES)
_WORD = rf"{NAME}(?:\s+{NAME})*|\.\s*[a-z]+\s*\.|[-+*]"
_WITH_EXPRESSIONS = frozenset(
    (
        *("align", "allocator", "memspace", "step", "traits", "condition", "device_num", "score", "simdlen"),
        *CLAUSES["apply"].modifiers,
    )
)
"""Words whose parentheses hold Fortran. Those of other words hold more words."""
_SQUEEZED = {name.replace(" ", ""): name for name in DIRECTIVES}


@cache
def _leaf_pattern(previous: DirectiveName | None) -> str:
    return any_of(DIRECTIVES[previous].followers if previous else DIRECTIVES, r"[\s_]*") or "(?!)"


def _leaf(text: str) -> DirectiveName:
    return _SQUEEZED[text.replace("_", "")]


def directive_name(cursor: Cursor) -> tuple[tuple[DirectiveName, ...], bool]:
    """The leaves, as many as are recognised, and whether `end` comes before them."""
    is_end = cursor.take("end") is not None
    if is_end and cursor.take("metadirective"):
        return ("begin metadirective",), True
    leaves: list[DirectiveName] = []
    end = cursor.position
    while len(leaves) < len(DIRECTIVES) and (
        text := cursor.take(_leaf_pattern(leaves[-1] if leaves else None))
    ):
        leaves.append(_leaf(text))
        end = cursor.position
    cursor.position = end
    return tuple(leaves), is_end


def directive(cursor: Cursor) -> Directive:
    start = cursor.skip_blanks()
    leaves, is_end = directive_name(cursor)
    if not leaves:
        if cursor.at_end():
            raise cursor.expected("the name of a directive")
        raise _unknown(cursor, "an OpenMP directive", DIRECTIVES)
    span = cursor.span_from(start)
    spec = DIRECTIVES[leaves[-1]]
    args: tuple[Argument, ...] = ()
    clauses = []
    # A flush's list comes after its memory order.
    while not cursor.at_end():
        if spec.arguments != "none" and not args and (group := cursor.optional_group()):
            args = _ARGUMENTS[spec.arguments](group)
        else:
            cursor.take(",")
            clauses.append(_clause(cursor, leaves))
    return Directive(leaves, is_end, args, tuple(clauses), *span)


def _unknown(cursor: Cursor, what: str, known: Iterable[str]) -> ParseError:
    """The error for the whole word around the cursor, of which a keyword may have matched the start."""
    if not cursor.peek(NAME):
        return cursor.expected(what)
    offset = cursor.span(cursor.position, cursor.position + 1)[0]
    word = next(word for word in re.finditer(r"[\w$]+", cursor.source) if word.end() > offset)
    text = word[0].lower()
    close = ["do"] if text == "for" else get_close_matches(text[:40], list(known), n=1)
    hint = f"; did you mean `{close[0]}`?" if close and close[0] != text else ""
    if word[0].isupper() and not (close and abs(len(close[0]) - len(text)) <= 2):
        hint = f"; if it is a macro, {how_to_define(word[0])}"
    if text in DIRECTIVES:
        return ParseError(f"`{text}` cannot be combined with the directive before it", *word.span())
    return ParseError(f"{quote(word[0])} is not {what}{hint}", *word.span())


def _clause(cursor: Cursor, leaves: tuple[DirectiveName, ...]) -> Clause:
    start = cursor.skip_blanks()
    name = cursor.take(_CLAUSE)
    spec = CLAUSES[cast(ClauseName, name)] if name else None
    if spec is None or (spec.shape == "none" and leaves[-1] not in spec.leaves):
        cursor.position = start
        fitting = [row.name for row in CLAUSES.values() if not row.leaves.isdisjoint(leaves)]
        longer = [name.split()[1] for name in DIRECTIVES if name.startswith(leaves[-1] + " ")]
        raise _unknown(cursor, "an OpenMP clause", (*fitting, *longer, *DIRECTIVES[leaves[-1]].followers))
    name_span = cursor.span_from(start)
    is_flush_list = leaves == ("flush",) and spec.optional
    if spec.shape == "none" or is_flush_list or (spec.optional and not cursor.peek(r"\(")):
        return Clause(spec.name, (), (), *name_span)
    if not cursor.peek(r"\("):
        if cursor.text[cursor.position - 1 : cursor.position + 1].isidentifier() and not cursor.at_end():
            raise _unknown(cursor, "an OpenMP clause", CLAUSES)
        raise ParseError(f"`{spec.name}` needs arguments in parentheses", *name_span)
    if spec.name == "default" and "metadirective" in leaves[-1]:
        spec = CLAUSES["otherwise"]  # Its name before OpenMP 5.2.
    modifiers, args = _contents(cursor.group(), spec)
    return Clause(spec.name, modifiers, args, *cursor.span_from(start))


def _contents(group: Cursor, spec: ClauseSpec) -> tuple[tuple[Argument, ...], tuple[Argument, ...]]:
    """A clause's modifiers and arguments."""
    parts = group.split(_COLON)
    if spec.name == "adjust_args" and len(parts) > 2:
        parts[1:] = [group.window(parts[1].position, group.stop)]  # It takes ranges of positions.
    if len(parts) > 2:
        raise parts[1].window(parts[1].stop, parts[2].stop).expected("")
    main = parts.pop(0 if spec.modifiers_last else -1)
    modifiers = [
        modifier for part in parts for piece in part.split(",") for modifier in _modifiers(piece, spec)
    ]
    # Before OpenMP 5.2 it was `linear(ref(a, b) : 2)`.
    if spec.name == "linear" and main.peek(r"(?:val|ref|uval)\s*\("):
        word = main.name()
        modifiers.append(Word(word.id, (), word.start, word.end))
        main = main.group()
    if main.at_end() and (spec.shape == "directives" or (modifiers and "source" in spec.keywords)):
        return tuple(modifiers), ()
    return tuple(modifiers), _items(main, spec)


def _modifiers(cursor: Cursor, spec: ClauseSpec) -> list[Argument]:
    whole = cursor.copy()
    found: list[Argument] = []
    # The commas between map modifiers were optional before OpenMP 5.2.
    while spec.modifiers and cursor.peek(_modifier_pattern(spec.modifiers)):
        found.append(_word(cursor, _modifier_pattern(spec.modifiers)))
    if found and cursor.at_end():
        return found
    if spec.other_modifier != "none":
        return [_ITEMS[spec.other_modifier](whole)]
    start = whole.skip_blanks()
    if (text := whole.take(_leaf_pattern(None))) and whole.copy().at_end():
        return [Word(_leaf(text), (), *whole.span_from(start))]
    raise _unknown(cursor, f"a modifier of `{spec.name}`", spec.modifiers or DIRECTIVES)


@cache
def _modifier_pattern(words: frozenset[str]) -> str:
    return any_of(words)


def _items(cursor: Cursor, spec: ClauseSpec) -> tuple[Argument, ...]:
    items: list[Argument] = []
    for piece in cursor.split(","):
        word = piece.peek(rf"({NAME})\s*(?:$|(?=[-+]))")
        if word and word[1] in spec.keywords and not (spec.shape == "schedule" and items):
            keyword = _word(piece)
            items.append(replace(keyword, args=arguments(piece)))  # `omp_cur_iteration - 1` has an offset.
        elif spec.keywords and spec.shape in ("words", "schedule") and not items:
            raise _unknown(piece, f"a choice for `{spec.name}`", spec.keywords)
        elif spec.name == "depend":
            items.append(expression(piece))  # `sink` takes offsets such as `i - 1`.
        else:
            items.append(_ITEMS[spec.shape](piece))
    return tuple(items)


def _word(cursor: Cursor, pattern: str = _WORD) -> Word:
    start = cursor.skip_blanks()
    text = cursor.expect(pattern, "a keyword")
    span = cursor.span_from(start)
    group = cursor.optional_group()
    if group is None:
        return Word(text, (), *span)
    args: tuple[Argument, ...]
    if text == "iterator":
        args = tuple(map(_binding, group.split(",")))
    elif text in _WITH_EXPRESSIONS:
        args = arguments(group)
    else:
        args = _vocabulary_list(group)
    return Word(text, args, *cursor.span_from(start))


def _vocabulary_list(cursor: Cursor) -> tuple[Argument, ...]:
    return () if cursor.at_end() else tuple(map(_vocabulary, cursor.split(f",|{_COLON}")))


def _vocabulary(cursor: Cursor) -> Argument:
    """A word or a context selector, such as `device={kind(gpu)}`, whose traits become its arguments."""
    start = cursor.skip_blanks()
    selector = cursor.take(rf"(?:{NAME}\s*=\s*)?(?=\{{)")
    item: Argument
    if selector is not None:
        traits = _vocabulary_list(cursor.group("{"))
        item = Word(selector.rstrip("="), traits, *cursor.span_from(start))
    elif not cursor.peek(_WORD):
        (item, *_) = arguments(cursor) or (expression(cursor),)
    elif cursor.peek(r"(?:user_)?condition\s*\("):
        word = cursor.name()
        parts = cursor.group().split(_COLON)
        args = (*map(_vocabulary, parts[:-1]), expression(parts[-1]))
        item = Word(word.id, args, *cursor.span_from(start))
    else:
        item = _word(cursor)
    cursor.finish()
    return item


def _variable(cursor: Cursor) -> Argument:
    start = cursor.skip_blanks()
    if block := cursor.take(rf"/\s*{NAME}\s*/"):
        name = Name(block, *cursor.span_from(start))
        cursor.finish()
        return name
    if cursor.at_end():
        raise cursor.expected("a variable")
    variable = expression(cursor)
    if not isinstance(variable, Name | Apply | Component | Coindexed):
        raise ParseError("expected a variable", variable.start, variable.end)
    return variable


def _type(cursor: Cursor) -> TypeSpec:
    if cursor.take(r"(?:type|class)(?=\s*\()"):
        cursor = cursor.group()
    return as_type(expression(cursor))


def _binding(cursor: Cursor) -> Binding:
    """`[type ::] name [= range]`."""
    start = cursor.skip_blanks()
    before, *after = cursor.split("::|=")
    type = None
    if after and cursor.text[before.stop] == ":":
        type = _type(before)
        cursor.position = before.stop + 2
    name = cursor.name()
    range = (arguments(cursor) or (expression(cursor),))[0] if cursor.take("=") else None
    cursor.finish()
    return Binding(name, type, range, cursor.span(start, start + 1)[0], (range or name).end)


def _stylized(cursor: Cursor) -> Word:
    """Its names are bound by the directive, so it is checked for syntax only."""
    start = cursor.skip_blanks()
    read(cursor, "assignment" if len(cursor.split(r"(?<![=/<>])=(?!=)")) > 1 else "expression")
    return Word(cursor.text[start : cursor.stop].strip(), (), *cursor.span_from(start))


def _mapper(group: Cursor) -> tuple[Argument, ...]:
    *identifier, variable = group.split(_COLON)
    return (*map(_vocabulary, identifier), _binding(variable))


def _reduction(group: Cursor) -> tuple[Argument, ...]:
    identifier, *rest = group.split(_COLON)
    if not rest:
        raise group.window(group.stop, group.stop).expected("`:` and a type")
    # An induction may pair the types of its variable and its step: `(real, integer)`.
    types = [type for piece in rest[0].split(",") for type in (piece.optional_group() or piece).split(",")]
    return (_vocabulary(identifier), *map(_type, types), *map(_stylized, rest[1:]))


_ITEMS: dict[Shape, Callable[[Cursor], Argument]] = {
    "variables": _variable,
    "expressions": expression,
    "schedule": expression,
    "words": _vocabulary,
    "directives": directive,
    "stylized": _stylized,
}
_ARGUMENTS: dict[Arguments, Callable[[Cursor], tuple[Argument, ...]]] = {
    "variables": lambda group: tuple(map(_variable, group.split(","))),
    "word": lambda group: (_vocabulary(group),),
    "variant": lambda group: tuple(map(_variable, group.split(_COLON))),
    "mapper": _mapper,
    "reduction": _reduction,
}
