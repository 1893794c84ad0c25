"""Rules about races and private variables in device code.

`flow/parallel/races.py` searches each kernel once, and gives every race a kind. Each rule here words the
races of its kinds and proposes the clause that mends them, so one cause gives one finding.
"""
