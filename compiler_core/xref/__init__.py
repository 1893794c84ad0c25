"""Cross-references: from a place in the text to the name written there, its declaration and its other uses.

`sema` says what a name means, but keeps no positions, so that its results survive edits. This package adds
the positions. The editor's features (`ide`) and the refactorings (`rewrite`) both build on it.

In `y = f(x)`, with the cursor on `x`:

    positions, sites    the line is statement 7 of the procedure, in such a scope    a `Site`
    occurrences         the statement holds the names `y`, `f` and `x`               an `Occurrence` each
    declarations        the scope declares `x` in statement 2
    resolution          so this `x` is that variable, declared there                 a `Meaning`
    search, uses        these files have the word `x`, and these occurrences have the same meaning

`progressive` makes that search resumable. `members` does the step of `resolution`
for components and bindings. All of it works on unfinished code.
"""
