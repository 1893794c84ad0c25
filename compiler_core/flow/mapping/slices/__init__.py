"""Cuts a procedure's events down to those that bear on one object.

`footprints.py` notes, from the callees upwards, which paths each procedure may touch. `slicing.py` keeps the
events of one object, which it finds through `event_index.py`, and `graph.py` makes a graph of them.
"""
