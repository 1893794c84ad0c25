"""What happens when the threads and teams of a device run the same code.

It takes the flow trees of `flow/access` and the plans of `openmp`, and gives the facts behind the rules about
races, private variables and device code.

| Module | Answers |
|---|---|
| `kernels` | What does each kernel access, itself or through calls? |
| `reach` | Which procedures run on the device, and by which calls? |
| `privacy` | Which construct gives a variable a copy for each thread or team? |
| `dependence` | Do two accesses touch one element in different iterations? |
| `cases` | Which linear values does a clamped or periodic subscript take? |
| `scatters` | Can a computed subscript pick one element twice? |
| `extremes` | Does a comparison keep a maximum or a minimum? |
| `races` | Which writes collide, and of what kind is the mistake? |
| `definedness` | Is a private copy read before it is set? |
| `liveness` | Would a private copy lose a value that flows in or out? |

A false warning costs more than a missed one, so doubt withholds a finding, and it withholds a fix.
"""
