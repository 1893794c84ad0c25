"""The rules, one a file, in folders by subject.

A rule is a module named after its code, with `check(db, unit)`, which yields the `Finding`s of one procedure.
Its docstring is its page of the manual, and the example there runs as a test. `checks/registry.py` lists the
rules. A file without `check` serves the rules of its own folder: the folders do not import each other.

Rules decide what is worth saying, and word it. The facts come from `sema`, `openmp` and `flow`.
"""
