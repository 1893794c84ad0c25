"""OpenMP-dialect MLIR in memory: types, operations, printer and verifier."""
