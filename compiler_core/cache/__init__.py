"""Carries the work of one `check` over to the next, through the store on disk.

What is saved is the query graph: what each result read, and most of the results themselves. A later process
restores it, and the query engine then treats the files that changed meanwhile as it treats an edit. So an
edit to one procedure repeats that procedure, and its callers only as far as its summaries change.

`batches` decides which files share a graph. `saving` and `restoring` turn a graph into a `Snapshot` and back,
and `pickling` does so for its keys and results.
"""
