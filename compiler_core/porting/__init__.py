"""Ports code to OpenMP offload. It takes files, and gives a `Port`: edits, and notes on what is left.

    api        the two entry points, `port` and `keep_data`
    openacc/   translates OpenACC
    nests/     whether a nest of loops is parallel, and with which clauses
    writer     directives and statements in a file's own style
    outcome    `Port`

A check stays silent when it is in doubt. A port does the opposite: what it cannot prove, it leaves as it is,
with a note at the line that is in the way. Nothing here writes a file.
"""
