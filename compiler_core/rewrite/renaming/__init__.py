"""Renaming: from a position and a new name to replacements in every file, or a refusal that says why.

`rename` finds the uses, and checks that none would come to mean something else. `obstacles` refuses what the
text itself forbids, such as a use in a macro or a line that would grow too long. `unread` finds likely uses
in text that the analysis leaves out, which the user is asked to confirm; `code_lines` reads that text.
"""
