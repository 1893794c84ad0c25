"""Ports code to OpenMP offload. It takes files, and gives a `Port`: edits, and notes on what is left.

    api        the entry points
    openacc/   translates OpenACC
    data/      keeps data on the device across a loop or a call
    offload/   turns loops and array assignments into kernels
    holders    the data directives that may have put an array on the device already
    uses       what each statement does to each object, from the events and footprints of `flow/mapping`
    nests/     whether a nest of loops is parallel, and with which clauses
    trials     drops the ports that would add a finding
    places     finds statements and spells names; `writer` lays new lines out; `outcome` has `Port`

A check stays silent when it is in doubt. A port does the opposite: what it cannot prove, it leaves as it is,
with a note at the line that is in the way. Nothing here writes a file.
"""
