"""Edits to source: fixes for diagnostics, and refactorings. They take an intent and give `Edit`s of the text.

An edit keeps the file's source form, letter case and line ends. Where it would have to reach into a macro or
an included file, or could change the meaning, there is no edit. Nothing here writes a file.

    remedies, privatising   what a rule proposes, such as "add `private(t)` to this directive"
    fixes                   a remedy as edits
    proofs, sight           whether a remedy is safe to apply unseen
    other_builds            whether a fix could be wrong in another `#if` branch; `all_branches` reads them
    implicit_clauses        writes out the clauses that a target directive implies
    regrouping              splits or combines directives, checked by `equivalence`, laid out by
                            `directive_layout`
    renaming/               renames a name in every file
    style                   sentinels, continuation and line lengths, for all of those
    splicing                applies edits to a text
"""
