"""Semantic tokens. After an edit, only the procedure that changed is encoded and sent again."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, takewhile
from typing import NamedTuple

from lsprotocol import types

from compiler_core.analysis import Analysis
from compiler_core.ide.api import TREATMENTS, Token
from compiler_core.results import Span
from omp_lsp.common.text import line_at
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.documents import Document

# Lines that the preprocessor skips are comments, which every editor dims.
_TYPES = {"inactive": "comment", "directive": "keyword", "clause": "macro"}
_PLAIN_TYPES = {
    "comment": "comment",
    "control": "keyword",
    "declaring": "modifier",
    "procedure": "function",
    "string": "string",
    "number": "number",
}
_NAMES = list(dict.fromkeys([*_TYPES.values(), "variable", *_PLAIN_TYPES.values()]))
_LEGEND = types.SemanticTokensLegend(_NAMES, list(TREATMENTS))
_CODES = {kind: (_NAMES.index(name), 0) for kind, name in (_TYPES | _PLAIN_TYPES).items()} | {
    kind: (_NAMES.index("variable"), 1 << at) for at, kind in enumerate(TREATMENTS)
}

Pieces = list[tuple[int, ...]]
"""The protocol's numbers, in runs."""


class _Sent(NamedTuple):
    result_id: str
    pieces: Pieces
    encoded: dict[int, tuple[Sequence[Token], tuple[int, ...]]]
    """By the identity of a unit's tokens, which it keeps alive."""


_NOTHING = _Sent("", [], {})


def register(server: Server) -> None:
    sent: dict[str, _Sent] = {}
    numbers = count()

    async def encode(uri: str, lines: range) -> _Sent | None:
        def answer(analysis: Analysis, document: Document) -> _Sent:
            runs = _runs(analysis, document, lines)
            if server.extension_offers("plainColours"):
                runs = analysis.ide.coloured_lines(document.path, lines, _by_line(runs))
            return _encoded(server, runs, document, sent.get(uri, _NOTHING))

        return await server.read(uri, answer)

    async def encode_all(uri: str) -> _Sent | None:
        document = server.documents.get(uri)
        if not (document and (found := await encode(uri, range(len(document.lines))))):
            return None
        for closed in sent.keys() - server.documents.keys():
            del sent[closed]
        sent[uri] = found = found._replace(result_id=str(next(numbers)))
        return found

    @server.feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, _LEGEND)
    async def in_range(params: types.SemanticTokensRangeParams) -> types.SemanticTokens | None:
        lines = range(params.range.start.line, params.range.end.line + 1)
        found = await encode(params.text_document.uri, lines)
        return types.SemanticTokens(_joined(found.pieces)) if found else None

    @server.feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, _LEGEND)
    async def full(params: types.SemanticTokensParams) -> types.SemanticTokens | None:
        found = await encode_all(params.text_document.uri)
        return types.SemanticTokens(_joined(found.pieces), found.result_id) if found else None

    @server.feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL_DELTA, _LEGEND)
    async def delta(
        params: types.SemanticTokensDeltaParams,
    ) -> types.SemanticTokens | types.SemanticTokensDelta | None:
        old = sent.get(params.text_document.uri, _NOTHING)
        new = await encode_all(params.text_document.uri)
        if new and old.result_id == params.previous_result_id:
            return types.SemanticTokensDelta(_edits(old.pieces, new.pieces), new.result_id)
        return types.SemanticTokens(_joined(new.pieces), new.result_id) if new else None


def _joined(pieces: Pieces) -> list[int]:
    return list(chain.from_iterable(pieces))


def _runs(analysis: Analysis, document: Document, lines: range) -> Iterator[tuple[int, Sequence[Token]]]:
    """In order, each with what to add to its tokens' lines."""
    skipped = (line for run in analysis.ide.inactive_lines(document.path) for line in run if line in lines)
    inactive = [(line, end) for line in skipped if (end := len(line_at(document.lines, line)))][::-1]
    for shift, found in analysis.ide.tokens(document.path, lines):
        dimmed = []
        while inactive and inactive[-1][0] <= shift + found[-1].line:
            line, end = inactive.pop()
            dimmed.append(Token(line - shift, 0, end, "inactive"))
        # A continued directive may have skipped lines in it.
        hidden = {skipped.line for skipped in dimmed}
        yield (
            shift,
            sorted([*dimmed, *(unit_tokens for unit_tokens in found if unit_tokens.line not in hidden)])
            if dimmed
            else found,
        )
    yield 0, [Token(line, 0, end, "inactive") for line, end in reversed(inactive)]


def _by_line(runs: Iterable[tuple[int, Sequence[Token]]]) -> dict[int, list[Token]]:
    lines: dict[int, list[Token]] = {}
    for shift, tokens in runs:
        for line, start, end, kind in tokens:
            lines.setdefault(shift + line, []).append(Token(0, start, end, kind))
    return lines


def _encoded(
    server: Server, runs: Iterable[tuple[int, Sequence[Token]]], document: Document, old: _Sent
) -> _Sent:
    def numbers(shift: int, tokens: Sequence[Token]) -> Iterator[int]:
        above, before = tokens[0].line, 0
        for line, start, end, kind in tokens:
            if not document.lines[shift + line].isascii():
                span = Span(document.path, shift + line, start, shift + line, end)
                shown = server.encoding.range(document.lines, span)
                start, end = shown.start.character, shown.end.character
            yield from (line - above, start - before * (line == above), end - start, *_CODES[kind])
            above, before = line, start

    new, last = _Sent("", [], {}), -1
    for shift, tokens in runs:
        # Units that share a line, or an `end` directive after a unit's procedures, would be out of order.
        if tokens and shift + tokens[0].line > last:
            known = old.encoded.get(id(tokens)) or (tokens, tuple(numbers(shift, tokens))[1:])
            new.encoded[id(tokens)] = known
            new.pieces.extend(((shift + tokens[0].line - max(last, 0),), known[1]))
            last = shift + tokens[-1].line
    return new


def _edits(old: Pieces, new: Pieces) -> list[types.SemanticTokensEdit]:
    def same(left: Iterable[object], right: Iterable[object]) -> int:
        return sum(takewhile(bool, (a is b or a == b for a, b in zip(left, right, strict=False))))

    # An edit is of whole tokens, and a run's first is in two pieces.
    head = same(old, new) // 2 * 2
    tail = same(reversed(old[head:]), reversed(new[head:])) // 2 * 2
    removed, added = old[head : len(old) - tail], new[head : len(new) - tail]
    edit = types.SemanticTokensEdit(sum(map(len, old[:head])), sum(map(len, removed)), _joined(added))
    return [edit] if removed or added else []
