"""Ways to move about the code: from a position or a file to spans in any file.

`definitions` and `calls` follow names through `xref`. `structure` needs only a file's own tree.
"""
