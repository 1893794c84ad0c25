"""Fortran's statements, other than input and output, and the storage that declarations give to variables.

A rule takes a statement's syntax, types its expressions with `ctx.typer`, and emits IR at the builder's
position. A construct lowers its inner statements with `ctx.body`.
"""
