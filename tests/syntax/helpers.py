from compiler_core.source.model import Statement
from compiler_core.syntax.expressions import Chain, Constant, Name, Unary
from compiler_core.syntax.parser import parse
from compiler_core.syntax.tree import Node, walk


def free(text):
    return parse(Statement(text))


def fixed(text):
    return parse(Statement(text, fixed=True))


def omp(text, fixed=False):
    return parse(Statement(text, kind="omp", fixed=fixed))


def names(node):
    return [part.id for part in walk(node) if isinstance(part, Name)]


def show(value):
    """A tree without its offsets and empty fields, with every operation in braces."""
    match value:
        case Name(word) | Constant("integer", word, None):
            return word
        case Chain((first, *rest), operators):
            tail = "".join(f" {sign} {show(item)}" for sign, item in zip(operators, rest, strict=True))
            return f"{{{show(first)}{tail}}}"
        case Unary(operator, operand):
            return f"{{{operator}{show(operand)}}}"
        case tuple():
            return f"[{' '.join(map(show, value))}]"
        case Node():
            fields = [getattr(value, name) for name in value.__match_args__ if name not in ("start", "end")]
            while fields and fields[-1] in (None, (), False):
                fields.pop()
            return f"{type(value).__name__}({', '.join(map(show, fields))})"
    return "_" if value is None else str(value)
