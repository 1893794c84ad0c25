"""The pre-FIR tree: program units, and the constructs and directives nested in them."""
