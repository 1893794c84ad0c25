#!/bin/sh
# A short tour of omp-lsp, for `make demo`.
set -eu
cd "$(dirname "$0")/.."

if [ -t 1 ]; then bold='\033[1m' dim='\033[2m' plain='\033[0m'; else bold='' dim='' plain=''; fi

step() {
  printf "\n$bold%s$plain\n" "$1"
  shift
  printf "$dim\$ %s$plain\n\n" "$*"
  "$@"
}

step "1. Find the mistakes in a file, with no compiler" omp-lsp check examples/mistakes.f90 || [ $? -eq 1 ]
step "2. See how each kernel of a correct program runs, and what it copies" omp-lsp kernels examples/heat.f90
step "3. Read the device IR of the stencil" omp-lsp ir examples/heat.f90 --line 12
step "4. Build both kernels for an NVIDIA GPU" omp-lsp build examples/heat.f90 -o build/demo
step "5. Run the program on a device with memory of its own" omp-lsp run examples/heat.f90 --device cpu
step "6. Let a run find a mistake that depends on the data" omp-lsp run examples/fields.f90 --check || [ $? -eq 1 ]

printf "\nNext: docs/tutorial.md, or docs/editors.md for all this as you type.\n"
