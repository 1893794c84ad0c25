"""Completion and signature help."""

from lsprotocol import types
from lsprotocol.types import CompletionItemKind

from compiler_core.ide.api import Ide, Position, SignatureLabel
from omp_lsp.common.text import printable
from omp_lsp.protocol.locations import Locations, ask_at
from omp_lsp.protocol.server import Server

_KINDS = {
    "keyword": CompletionItemKind.Keyword,
    "module": CompletionItemKind.Module,
    "variable": CompletionItemKind.Variable,
    "constant": CompletionItemKind.Value,
    "type": CompletionItemKind.Class,
    "procedure": CompletionItemKind.Function,
}


def register(server: Server) -> None:
    server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(["%"]))(complete)
    server.feature(types.TEXT_DOCUMENT_SIGNATURE_HELP, types.SignatureHelpOptions(["(", ","]))(signature_help)


async def complete(server: Server, params: types.CompletionParams) -> list[types.CompletionItem] | None:
    def answer(ide: Ide, at: Position, _: Locations) -> list[types.CompletionItem]:
        return [
            types.CompletionItem(
                text, kind=_KINDS[kind], detail=detail or None, documentation=meaning or None
            )
            for text, kind, detail, meaning in ide.complete(at)
        ]

    return await ask_at(server, params, answer)


def _signature(form: SignatureLabel, by_offset: bool) -> types.SignatureInformation:
    """Editors look for a label that is text anywhere in the signature, and so may find the wrong one."""
    parameters, start = [], len(form.name) + 1
    for label, declaration in form.arguments:
        place = (start, start + len(label)) if by_offset else label
        parameters.append(types.ParameterInformation(place, printable(declaration) or None))
        start += len(label) + len(", ")
    label = f"{form.name}({', '.join(argument.label for argument in form.arguments)})"
    return types.SignatureInformation(label, None, parameters, form.current)


async def signature_help(server: Server, params: types.SignatureHelpParams) -> types.SignatureHelp | None:
    support = "text_document.signature_help.signature_information.parameter_information.label_offset_support"
    forms = await ask_at(server, params, lambda ide, at, _: ide.signatures(at))
    if not forms:
        return None
    fitting = next((at for at, form in enumerate(forms) if form.current is not None), 0)
    signatures = [_signature(form, bool(server.client_offers(support))) for form in forms]
    return types.SignatureHelp(signatures, fitting, forms[fitting].current)
