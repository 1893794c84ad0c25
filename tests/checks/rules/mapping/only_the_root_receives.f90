module sizes
  integer, parameter :: n = 2000
end module
program main
  use sizes
  use mpi
  real :: u(n), g(n), w(n)
  call mpi_init(ierr)
  call mpi_comm_rank(mpi_comm_world, me, ierr)
  u = 1
  g = 0
  !$omp target data map(to: g) map(from: w)
  call mpi_reduce(u, g, n, mpi_real, mpi_sum, 0, mpi_comm_world, ierr)
  if (me == 0) then
    !$omp target update to(g)
  end if
  !$omp target teams distribute parallel do
  do i = 1, n
    w(i) = g(i)
  end do
  !$omp end target data
  print *, w(1)
  call mpi_finalize(ierr)
end program
