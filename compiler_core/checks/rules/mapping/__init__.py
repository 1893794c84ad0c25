"""Rules about mapped data. `flow.mapping` finds most of their mistakes, and each rule words one kind."""
