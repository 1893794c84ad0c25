"""Answers an editor's questions about a position or a range of lines. It knows nothing of LSP.

`api.Ide` has a method for each question. It takes paths, lines and columns, counted from 0, and gives plain
records that the server turns into LSP messages. The work is done in these folders:

    completion/     what may be typed next, and the signature of the call being typed
    hover/          the description of a name, a directive or a clause
    navigation/     definitions, references, the outline, folding and the call hierarchy
    annotations/    what is drawn in the text: semantic tokens and inlay hints
    kernels/        a kernel's launch, transfers and builds

Names are resolved by `xref`, and edits are made by `rewrite`. What is said of a kernel comes from the plans
that the checks and lowering also read, so that they cannot disagree.
"""
