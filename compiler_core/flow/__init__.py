"""What a program does with its data, worked out without running it.

| Folder | Answers |
|---|---|
| `access` | What does each statement read and write? |
| `storage` | Which storage does a name, an argument or a pointer denote? |
| `parallel` | Do the threads of a kernel collide? |
| `mapping` | Which copy of mapped data is current? |
"""
