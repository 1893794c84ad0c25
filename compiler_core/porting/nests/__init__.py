"""Proves that a nest of loops is parallel. `parallel.parallel_nest` is the entry point.

    contents       Can a device run each statement, here and in what is called?
    definitions    Which values flow into an iteration? `defined_boxes` has its sets of elements.
    liveness       Which are needed after the loop?
    independence   Can two iterations touch one element?
    aliases        Can two names stand for the same storage?
    conflicts      Which pair of accesses, if any, keeps a variable from being shared?
    storage        What is saved, finalised or allocated anew without a statement that says so?
    parallel       From those: the collapse, the private variables and the reductions

They read the flow trees and the summaries of calls that the checks read. The race rules of `flow/parallel`
ask whether a conflict is certain. These ask whether one is possible, so the tests themselves differ.
"""
