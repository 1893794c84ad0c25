"""Turns a file's text into logical statements, and maps positions in them back to the text.

`reader.source_file` is the entry point. With `N` defined as 100, these lines

    10 a = N + &  ! a comment
           b; c = 0

give, blanks aside, `a = 100 + b` with the label 10, and `c = 0`. A `Statement` holds no position, so equal
ones share a parse and inserting a line changes none. Beside each, a `Layout` says where its characters came
from, through continuation lines, macros and includes.

The `scanner` walks the lines. It hands `#` lines to the `preprocessor`, and code to the `assembler`, which
joins continuation lines (`forms`), has macros expanded (`expansion`) and splits at semicolons. All three
write to one `ScanResult`, which `file.SourceFile` presents to later stages.
"""
