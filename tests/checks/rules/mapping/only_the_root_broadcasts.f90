subroutine share(rank)
  use mpi
  integer :: rank, ierr
  real :: u(99)
  !$omp target data map(u)
  !$omp target
  u = 1
  !$omp end target
  if (rank == 0) then
    !$omp target update from(u)
  end if
  call mpi_bcast(u, 99, mpi_real, 0, mpi_comm_world, ierr)
  !$omp end target data
end subroutine
