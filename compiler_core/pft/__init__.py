"""The pre-FIR tree (Flang's term): a file's program units, with their constructs and directives nested.

It takes a file's flat list of statements, and works in two steps. `outline` divides the statements among
units, with the `splitter`, and parses few of them. `units` then gives each unit's `specification` and
`unit_tree` on demand. So an edit rebuilds the tree of one procedure, and a module that is only used has its
bodies left unread.

    !$omp target teams loop      OmpConstruct
    do i = 1, n                    DoConstruct
      a(i) = 0                       Simple
    end do

Code that is being typed is usually broken, so nothing here fails. A construct without its end becomes a
`BrokenConstruct` with one `Problem`, and the rest of the unit is read as usual.

Nodes hold a statement's index in its unit (`numbering`) instead of a line number, so they stay equal when
lines are inserted above them. `location` turns an index into a position in the file.
"""
