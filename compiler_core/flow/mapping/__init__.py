"""The state of mapped data: which copy of each object is current, through a whole program.

It takes the flow trees and the call graph, and gives the mistakes that the data rules report, the places
where it lost track, and the steps that the editor shows. docs/data-analysis.md says what users can expect.

One object is followed at a time, through only the statements that bear on it:

1. `extraction.py` reduces each procedure to events, over the paths of `flow.storage`.
2. `footprints.py` notes, from the callees upwards, which paths each procedure may touch.
3. `slicing.py` keeps the events of one object, and `graph.py` makes a control-flow graph of them.
4. `solver.py` runs the object's state (`state.py`) through that graph. `environment.py` has OpenMP's rules,
   `aliases.py` those of pointers, `tasks.py` those of `nowait`, and `doubts.py` those of branches.
5. At a call, `boundary.py` puts the state into the callee's names, and `summaries.py` remembers the answer.
   So a procedure is solved once for each state that it is called with, however deep or often it is called.
6. `program.py` starts this from each procedure, and `coverage.py` looks back at what was followed.
"""
