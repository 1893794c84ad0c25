"""Rules about OpenMP's restrictions on directives: their clauses, their nesting and their loops.

Most read one directive and the constructs around it, a `DirectiveSite` from `checks/structure.py`, against
the tables in `spec`.
"""
