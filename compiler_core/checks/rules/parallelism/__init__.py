"""Rules about how well a kernel uses the device: loops that nothing shares out, idle threads, strided access.

Advice to share out a loop would add a race if its iterations need each other, so `unshared_loops.py` checks
that first.
"""
