"""Semantic analysis: what each name means, the type of each expression, and the values of constants.

It takes a unit from `pft` and gives its `Scope`, and a `Typer` that turns syntax into typed expressions in
that scope. `program.unit_scope` and `program.unit_typer` are the entry points.

    declaration_table   gathers what the specification part says about each name
    declare, entities   resolve that into `symbols`, with the `imports` of other modules
    typer               types an expression, with `calls`, `operators`, `intrinsic_calls` and `constructors`
    fold                computes constants, during typing
    constructs          opens the scopes of `block`, `associate` and the like
    mentions, usage     list the names and variables that a statement uses, without typing it
    call_graph          says which procedures a call may run
    layout              gives sizes and offsets

Nothing here fails on a wrong or incomplete program. A name that cannot be known is an `Unknown` symbol, and
an expression that depends on one is `Invalid`. Both carry the reason: checks stay silent about them, and
lowering refuses with it. Symbols and typed expressions hold no position, so an edit that leaves a module's
declarations equal does not reach its users.
"""
