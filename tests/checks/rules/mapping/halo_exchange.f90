subroutine exchange(u, peer, direct)
  use mpi
  integer :: peer, ierr
  logical :: direct
  real :: u(99), send(9), receive(9)
  !$omp target data map(alloc: send, receive)
  !$omp target
  send = u(:9)
  !$omp end target
  if (direct) then
    !$omp target data use_device_addr(send, receive)
    call mpi_sendrecv_replace(send, 9, mpi_real, peer, 0, peer, 0, mpi_comm_world, mpi_status_ignore, ierr)
    call mpi_recv(receive, 9, mpi_real, peer, 0, mpi_comm_world, mpi_status_ignore, ierr)
    !$omp end target data
  else
    !$omp target update from(send)
    call mpi_send(send, 9, mpi_real, peer, 0, mpi_comm_world, ierr)
    call mpi_recv(receive, 9, mpi_real, peer, 0, mpi_comm_world, mpi_status_ignore, ierr)
  end if
  !$omp target
  u(91:) = receive  ! expect: uninitialized-device-read
  !$omp end target
  !$omp end target data
end subroutine
