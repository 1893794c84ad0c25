"""Expands macros, by C's rules over Fortran's tokens.

It takes a statement's text, and gives a `Replacement` for each use of a macro, so that the caller can keep
track of where every character came from.

A macro's body is pushed on a stack of tokens and scanned again, with a marker after it. Until the marker is
popped the macro is active, and its own name is not expanded, then or later. So after `#define N (N + 1)`, `N`
gives `(N + 1)` and stops. Only macros in arguments need recursion.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate, chain

from compiler_core.project import limits
from compiler_core.project.limits import LimitExceeded
from compiler_core.source.macros import BUILT_IN_MACROS, TOKEN, Macro, PreprocessorError, Replacement, quoted

_COST_OF_A_USE = 24


class _Finished(str):
    """Follows a macro's body on the stack: from here on the macro of this name may be expanded again."""


class _Painted(str):
    """A macro's name met inside its own expansion, which is never expanded."""


class Expander:
    def __init__(
        self, macros: Mapping[str, Macro], built_in: Callable[[str], str], spend: Callable[[int], None]
    ) -> None:
        """`built_in` gives the value of `__LINE__` or `__FILE__`; `spend` counts the text handled."""
        self._macros = macros
        self._built_in = built_in
        self._spend = spend
        self._active: set[str] = set()
        self.offset = 0
        """Where the macro that is being expanded starts in the text."""

    def replacements(self, text: str) -> Iterator[Replacement]:
        """Each use of a macro in the text, fully expanded."""
        tokens = TOKEN.findall(text)
        offsets = [0, *accumulate(map(len, tokens))]
        source = tokens[::-1]
        while source:
            name = source.pop()
            if name in self._macros:
                self.offset = start = offsets[len(tokens) - len(source) - 1]
                result = "".join(self._expand_use(name, source, 0))
                end = offsets[len(tokens) - len(source)]
                if result != text[start:end]:
                    yield Replacement(start, end, result, self._macros[name])

    def expand(self, text: str) -> str:
        return "".join(self._expand_all(TOKEN.findall(text), 0))

    def _expand_all(self, tokens: list[str], depth: int) -> list[str]:
        if depth > limits.NESTING:
            raise LimitExceeded(f"macros are nested in arguments more than {limits.NESTING} deep")
        source, result = tokens[::-1], []
        while source:
            token = source.pop()
            result += self._expand_use(token, source, depth) if token in self._macros else [token]
        return result

    def _expand_use(self, name: str, source: list[str], depth: int) -> list[str]:
        """`source` holds the tokens after the name, last first. Arguments are taken off it."""
        result: list[str] = []
        stack = [name]
        while stack:
            token = stack.pop()
            macro = self._macros.get(token)
            if macro is None or isinstance(token, _Painted):
                result.append(token)
            elif isinstance(token, _Finished):
                self._active.discard(token)
            elif token in self._active:
                result.append(_Painted(token))
            elif macro in BUILT_IN_MACROS:
                result.append(self._built_in(token))
            elif (arguments := self._take_arguments(macro, stack, source)) is None:
                result.append(token)
            else:
                body = self._substitute(macro, arguments, depth)
                self._active.add(token)
                stack.append(_Finished(token))
                stack += reversed(body)
        return result

    def _take_arguments(
        self, macro: Macro, stack: list[str], source: list[str]
    ) -> dict[str, list[str]] | None:
        """None, with nothing taken, if no complete argument list follows."""
        if macro.parameters is None:
            return {}
        most = len(macro.parameters) if macro.variadic else None
        arguments, count = _split_arguments(chain(reversed(stack), reversed(source)), most)
        self._spend(count)
        if arguments is None:
            return None
        for _ in range(count):
            token = (stack or source).pop()
            if isinstance(token, _Finished):
                self._active.discard(token)
        if macro.variadic and len(arguments) == len(macro.parameters) - 1:
            arguments.append([])
        if not macro.parameters and arguments == [[]]:
            return {}
        if len(arguments) != len(macro.parameters):
            wanted = len(macro.parameters) - macro.variadic
            amount = f"{'at least ' * macro.variadic}{wanted} argument{'s' * (wanted != 1)}"
            raise PreprocessorError(f"the macro `{macro.name}` takes {amount}, not {len(arguments)}")
        return dict(zip(macro.parameters, arguments, strict=True))

    def _substitute(self, macro: Macro, arguments: dict[str, list[str]], depth: int) -> list[str]:
        self._spend(_COST_OF_A_USE + sum(map(len, macro.body)))
        rest = arguments[macro.parameters[-1]] if macro.parameters and macro.variadic else None
        body = macro.body if rest is None else _with_options(macro.body, keep=bool(rest))
        expanded: dict[str, list[str]] = {}
        result: list[str] = []
        for before, token, after in zip(("", *body), body, (*body[1:], ""), strict=False):
            if token == "##" or (token == "#" and after in arguments):
                continue
            if token not in arguments:
                tokens = [token]
            elif before == "#":
                tokens = [_quoted(arguments[token])]
            elif "##" in (before, after):
                tokens = arguments[token] or [""]
            else:
                if token not in expanded:
                    expanded[token] = self._expand_all(arguments[token], depth + 1)
                tokens = expanded[token]
            if token in arguments:
                self._spend(sum(map(len, tokens)))
            if before == "##" and result:
                left = result.pop()
                self._spend(len(left))
                # GNU's `, ## __VA_ARGS__` drops the comma when there is nothing to follow it.
                drops_comma = left == "," and rest == [] and arguments.get(token) is rest
                tokens = [] if drops_comma else [*(TOKEN.findall(left + tokens[0]) or [""]), *tokens[1:]]
            result += tokens
        return result


def _split_arguments(tokens: Iterator[str], most: int | None) -> tuple[list[list[str]] | None, int]:
    """The arguments in the parentheses that the tokens start with, and how many tokens were looked at."""
    arguments: list[list[str]] = [[]]
    level = count = 0
    for count, token in enumerate(tokens, 1):
        if isinstance(token, _Finished) or not token or (level == 0 and token.isspace()):
            continue
        if level == 0 and token != "(":
            break
        level += (token == "(") - (token == ")")
        if level == 0:
            return [_trimmed(argument) for argument in arguments], count
        if level == 1 and token == "," and len(arguments) != most:
            arguments.append([])
        elif level > 1 or token != "(":
            arguments[-1].append(token)
    return None, count


def _trimmed(tokens: list[str]) -> list[str]:
    solid = [index for index, token in enumerate(tokens) if not token.isspace()]
    return tokens[solid[0] : solid[-1] + 1] if solid else []


def _with_options(body: tuple[str, ...], *, keep: bool) -> tuple[str, ...]:
    """The body with each `__VA_OPT__(...)` replaced by its contents, or by nothing."""
    result: list[str] = []
    tokens = iter(body)
    for token in tokens:
        if token != "__VA_OPT__":
            result.append(token)
        elif (contents := _split_arguments(tokens, 1)[0]) and keep:
            result += contents[0]
    return tuple(result)


def _quoted(tokens: list[str]) -> str:
    return quoted("".join(" " if token.isspace() else token for token in tokens))
