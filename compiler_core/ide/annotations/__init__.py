"""What the editor draws in the text: colours (semantic tokens) and implicit clauses (inlay hints).

Both are asked for after every edit, so both are memoised for each procedure, and an edit redoes only one.
`plain_code` adds colours for ordinary Fortran where the editor has none.
"""
