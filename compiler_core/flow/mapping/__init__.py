"""The state of mapped data: which copy of each object is current, through a whole program.

It takes the flow trees and the call graph, and gives the mistakes that the data rules report, the places
where it lost track, and the steps that the editor shows. docs/data-analysis.md says what users can expect.

One object is followed at a time, through only the statements that bear on it:

1. `extraction` reduces each procedure to the events of `events.py`, over the paths of `flow.storage`.
2. `slices` keeps the events of one object, and makes a control-flow graph of them.
3. `states` runs the object's state through that graph, and through the calls in it.
4. `program.py` starts this from each procedure, and `coverage.py` looks back at what was followed.
"""
