"""Parses one statement or directive at a time, from text to immutable nodes.

`parser.parse` is the entry point. It never fails: text that does not parse gives a `BadStatement`, which says
what is wrong and what the statement seems to have been meant as (`recovery`). Offsets are relative to the
statement and nodes have no parent, so equal statements share one tree. Nesting is left to `pft`, and the
meaning of names to `sema`: `a(i)` is an `Apply`, whether `a` is an array or a function.

Fortran reserves no keywords: `if(i) = 1` is an assignment. So parsing has two levels. The `read_*` modules
decide what kind a statement is and read its keywords with a `Cursor`. They hand expressions and lists to an
LALR grammar (`grammar`), in which every word is a name, and whose `*_rules` modules build the nodes.

The nodes are in `expressions`, `declarations`, `statements` and `directives`. OpenACC's directives are
comments to all of those; `openacc` reads them when it is asked to.
"""
