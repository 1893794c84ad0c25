"""What the analysis cannot see in a project, and the settings that would let it.

`blind_spots` gathers what each file hides or lacks, and words it for the user. `first_configuration` is
`omp-lsp init`: it has `macro_search` try macros until the most target regions show, asks `build_scripts` for
the values that are still needed, and writes the text of an `omp-lsp.toml`.
"""
