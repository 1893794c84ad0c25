"""The analysis thread and its state.

The event loop turns each edit into a new immutable `Document`, and queues it with the `Scheduler`. The
scheduler's thread applies it to the `Workspace`, which holds an `Analysis` for each root folder, and answers
requests in their order of arrival. Only that thread touches an analysis, so the core needs no locks.
`last_run` moves the results of a checked run through the same edits.
"""
