! The variables of `mpi` and `mpif.h`, which MPI knows by their addresses. The rest is in spec/mpi.py.
module omp_lsp_mpi
  implicit none
  integer :: mpi_in_place, mpi_bottom, mpi_unweighted(1), mpi_weights_empty(1), mpi_errcodes_ignore(1)
  integer :: mpi_status_ignore(5), mpi_statuses_ignore(5, 1)
end module
