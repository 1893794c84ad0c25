from omp_lsp.cli import main

main()
