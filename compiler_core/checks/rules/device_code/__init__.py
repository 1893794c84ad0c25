"""Rules about what device code may do: allocate, print, call the runtime library or use a global variable.

Device code is a kernel and everything that it calls, in any file. `search.py` takes a rule there.
"""
