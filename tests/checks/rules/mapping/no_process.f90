! Nothing is sent to MPI_PROC_NULL, and nothing comes from it.
subroutine at_the_edges(left)
  use mpi
  integer :: left, i, error, status(mpi_status_size)
  real :: sent(8), got(8), other(8)
  got = 0
  !$omp target data map(alloc: sent, other) map(to: got)
  !$omp target teams distribute parallel do
  do i = 1, 8
    sent(i) = i
    other(i) = i
  end do
  call mpi_sendrecv(sent, 8, mpi_real, mpi_proc_null, 0, got, 8, mpi_real, mpi_proc_null, 0, mpi_comm_world, status, error)
  call mpi_sendrecv(other, 8, mpi_real, left, 0, got, 8, mpi_real, mpi_proc_null, 0, mpi_comm_world, status, error) ! expect: stale-host-read
  !$omp target teams distribute parallel do
  do i = 1, 8
    sent(i) = got(i)
  end do
  !$omp end target data
end subroutine
