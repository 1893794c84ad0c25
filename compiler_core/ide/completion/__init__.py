"""Completion and signature help: from a cursor in a half-typed statement to what may come next.

Such a statement does not parse, so `unfinished` reads it from the lines and borrows the scope of the nearest
statement that does. `candidates` then offers names and components, `directive_words` the words of OpenMP, and
`signatures` the arguments of the call whose parenthesis is open. `new_names` says where nothing fits.
"""
