- id: omp-lsp
  name: omp-lsp check
  description: Finds mistakes in Fortran with OpenMP offload
  entry: omp-lsp check
  args: [--strict]
  language: python
  files: (?i)\.(f|for|ftn|f77|fpp|f90|f95|f03|f08|f18|f23|cuf)$
  require_serial: true  # One process reads each module once.
