"""Reads Fortran text in a workspace of its own."""

from compiler_core.project.workspace import open_workspace, set_buffer
from compiler_core.query import Database
from compiler_core.source.reader import source_file


def write(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def read(root, text, name="main.F90", defines=()):
    db = Database()
    open_workspace(db, root, defines=defines)
    set_buffer(db, root / name, text)
    return source_file(db, root / name)


def shown(file):
    """Each statement as one would write it, with single blanks."""
    return [
        " ".join(f"{'!$omp' if kind == 'omp' else label or ''} {text}".split())
        for text, label, kind, _ in file.statements
    ]


def findings(file):
    return [(found.span.line, found.code, found.message) for found in file.diagnostics]


def place(span):
    return span.line, span.column, span.end_line, span.end_column


def place_of(file, index, word):
    start = file.statements[index].text.index(word)
    return place(file.span(index, start, start + len(word)))
