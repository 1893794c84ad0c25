"""Which storage a name, an argument or a pointer denotes.

An *object* is one array or scalar in memory. A procedure reaches it by *paths* (`paths.py`), such as `u` or
`grid%u`. Several paths may denote one object, each through a *view* that says which part of it
(`views.py`). `naming.py` finds the path and the view for an access in the flow tree.
"""
