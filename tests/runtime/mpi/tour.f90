! Calls a routine of each kind on two ranks, and stops with a number at the first wrong result.
module tour
  use mpi
  implicit none
  integer :: me, other, ierr
contains
  subroutine expect(holds, number)
    logical :: holds
    integer :: number
    if (.not. holds .or. ierr /= mpi_success) error stop number
  end subroutine

  subroutine point_to_point
    integer :: a(6), b(6), status(mpi_status_size), requests(2), n, which(2), i
    character(5) :: word
    logical :: flag
    a = [(10 * me + i, i = 1, 6)]
    b = 0
    call mpi_sendrecv(a(1::2), 3, mpi_integer, other, 7, b(2::2), 3, mpi_integer, mpi_any_source, mpi_any_tag, &
                      mpi_comm_world, status, ierr)
    call mpi_get_count(status, mpi_integer, n, ierr)
    call expect(all(b(2::2) == 10 * other + [1, 3, 5]) .and. all(b(1::2) == 0) .and. n == 3, 10)
    call expect(status(mpi_source) == other .and. status(mpi_tag) == 7, 11)
    requests(1) = mpi_request_null
    call mpi_irecv(word, 5, mpi_character, other, 0, mpi_comm_world, requests(2), ierr)
    call mpi_send(merge('first', 'other', me == 0), 5, mpi_character, other, 0, mpi_comm_world, ierr)
    call mpi_waitany(2, requests, n, mpi_status_ignore, ierr)
    call expect(n == 2 .and. word == merge('other', 'first', me == 0), 12)
    call mpi_testany(2, requests, n, flag, status, ierr)
    call expect(flag .and. n == mpi_undefined, 13)
    call mpi_irecv(b(3:4), 2, mpi_integer, other, 1, mpi_comm_world, requests(2), ierr)
    call mpi_send(a(5), 2_8, mpi_integer, other, 1, mpi_comm_world, ierr)
    call mpi_waitsome(2, requests, n, which, mpi_statuses_ignore, ierr)
    call expect(n == 1 .and. which(1) == 2 .and. all(b(3:4) == 10 * other + [5, 6]), 14)
    call mpi_irecv(b, 1, mpi_integer, other, 99, mpi_comm_world, requests(1), ierr)
    call mpi_cancel(requests(1), ierr)
    call mpi_wait(requests(1), status, ierr)
    call mpi_test_cancelled(status, flag, ierr)
    call expect(flag, 15)
  end subroutine

  subroutine add_up(source, total)
    real(8) :: source(*), total(*)
    call mpi_allreduce(source, total, 2, mpi_double_precision, mpi_sum, mpi_comm_world, ierr)
  end subroutine

  subroutine append_digit(left, right, length, datatype)
    integer :: length, datatype, left(length), right(length)
    right = 10 * left + right
  end subroutine

  subroutine collectives
    real(8) :: x(2), pair(2)
    integer :: both(2), op
    logical :: agreed
    call add_up([1d0, 2d0] + me, x)
    call mpi_allreduce(mpi_in_place, x, 2, mpi_real8, mpi_prod, mpi_comm_world, ierr)
    call expect(all(x == [9, 25]), 20)
    call mpi_allgather(me + 4, 1, mpi_integer, both, 1, mpi_integer, mpi_comm_world, ierr)
    call mpi_allreduce(me == 1, agreed, 1, mpi_logical, mpi_lor, mpi_comm_world, ierr)
    call mpi_allreduce([5d0 - me, dble(me)], pair, 1, mpi_2double_precision, mpi_minloc, mpi_comm_world, ierr)
    call expect(all(both == [4, 5]) .and. agreed .and. all(pair == [4, 1]), 21)
    call mpi_op_create(append_digit, .false., op, ierr)
    call mpi_allreduce([1, 3] + me, both, 2, mpi_integer, op, mpi_comm_world, ierr)
    call expect(all(both == [12, 34]), 22)
  end subroutine

  subroutine communicators
    integer :: comm, n, left, right, dims(1), coords(1), info
    integer(mpi_address_kind) :: largest_tag
    logical :: periods(1), flag
    character(mpi_max_object_name) :: name
    call mpi_comm_split(mpi_comm_world, 0, -me, comm, ierr)
    call mpi_comm_rank(comm, n, ierr)
    call expect(n == other, 30)
    call mpi_comm_set_name(comm, 'reversed  ', ierr)
    call mpi_comm_get_name(comm, name, n, ierr)
    call mpi_comm_free(comm, ierr)
    call expect(name == 'reversed' .and. n == 8 .and. comm == mpi_comm_null, 31)
    call mpi_cart_create(mpi_comm_world, 1, [2], [.false.], .false., comm, ierr)
    call mpi_cart_shift(comm, 0, 1, left, right, ierr)
    call mpi_cart_get(comm, 1, dims, periods, coords, ierr)
    call expect(all([left, right] == merge([mpi_proc_null, 1], [0, mpi_proc_null], me == 0)), 32)
    call expect(dims(1) == 2 .and. .not. periods(1) .and. coords(1) == me, 33)
    call mpi_dist_graph_create_adjacent(mpi_comm_world, 1, [other], mpi_unweighted, 1, [other], mpi_unweighted, &
                                        mpi_info_null, .false., comm, ierr)
    call mpi_dist_graph_neighbors_count(comm, left, right, flag, ierr)
    call expect(.not. flag, 34)
    call mpi_comm_get_attr(mpi_comm_world, mpi_tag_ub, largest_tag, flag, ierr)
    call expect(flag .and. largest_tag >= 32767 .and. largest_tag <= huge(0), 35)
    call mpi_info_create(info, ierr)
    call mpi_info_set(info, ' colour ', 'red', ierr)
    n = 3
    call mpi_info_get_string(info, 'colour', n, name, flag, ierr)
    call expect(flag .and. name == 'red' .and. n == 3, 36)
    call mpi_comm_set_errhandler(comm, mpi_errors_return, ierr)
    call mpi_send(n, 1, mpi_integer, 5, 0, comm, left)
    call mpi_error_class(left, n, ierr)
    call expect(n == mpi_err_rank, 37)
  end subroutine

  subroutine datatypes_and_files
    integer :: a(3), whole(6), part, file, n
    integer(mpi_address_kind) :: at(1)
    integer(mpi_offset_kind) :: bytes
    a = 3 * me + [1, 2, 3]
    call mpi_type_create_subarray(1, [6], [3], [3 * me], mpi_order_fortran, mpi_integer, part, ierr)
    call mpi_type_commit(part, ierr)
    call mpi_file_open(mpi_comm_world, 'numbers  ', mpi_mode_create + mpi_mode_rdwr, mpi_info_null, file, ierr)
    call mpi_file_set_view(file, 0_mpi_offset_kind, mpi_integer, part, 'native', mpi_info_null, ierr)
    call mpi_file_write_all(file, a, 3, mpi_integer, mpi_status_ignore, ierr)
    call mpi_file_sync(file, ierr)
    call mpi_barrier(mpi_comm_world, ierr)
    call mpi_file_get_size(file, bytes, ierr)
    call mpi_file_close(file, ierr)
    open (10, file='numbers', access='stream', action='read')
    read (10) whole
    call expect(all(whole == [1, 2, 3, 4, 5, 6]) .and. bytes == 24 .and. file == mpi_file_null, 40)
    call mpi_get_address(a(2), at(1), ierr)
    call mpi_type_create_struct(1, [2], at, [mpi_integer], part, ierr)
    call mpi_type_commit(part, ierr)
    call mpi_bcast(mpi_bottom, 1, part, 1, mpi_comm_world, ierr)
    call mpi_sizeof(at, n, ierr)
    call expect(all(a == [3 * me + 1, 5, 6]) .and. n == 8 .and. mpi_aint_diff(at(1) + 4, at(1)) == 4, 41)
    call expect(mpi_wtime() >= 0 .and. mpi_wtick() < 1, 42)
  end subroutine

  subroutine device_buffers
    real, allocatable :: sent(:), received(:)
    integer :: i, requests(2)
    allocate (sent(4), received(4), source=0.0)
    !$omp target data map(alloc: sent) map(from: received)
    !$omp target teams distribute parallel do
    do i = 1, 4
      sent(i) = i + 10 * me
    end do
    !$omp target data use_device_addr(sent, received)
    call mpi_irecv(received, 4, mpi_real, other, 0, mpi_comm_world, requests(1), ierr)
    call mpi_isend(sent, 4, mpi_real, other, 0, mpi_comm_world, requests(2), ierr)
    call mpi_waitall(2, requests, mpi_statuses_ignore, ierr)
    !$omp end target data
    call expect(all(received == 0), 50)
    !$omp end target data
    call expect(all(received == [1, 2, 3, 4] + 10 * other), 51)
  end subroutine
end module

subroutine with_f08(other)
  use mpi_f08
  type(mpi_comm) :: comm
  type(mpi_status) :: status
  integer :: other, n
  call mpi_comm_dup(mpi_comm_world, comm)
  n = other
  call mpi_sendrecv_replace(n, 1, mpi_integer, other, 3, other, 3, comm=comm, status=status)
  if (n /= 1 - other .or. status%mpi_source /= other .or. comm == mpi_comm_world) error stop 60
  call mpi_comm_free(comm)
  if (comm /= mpi_comm_null) error stop 61
end subroutine

subroutine with_the_header_or_nothing
  use mpi, only: mpi_comm_world
  call mpi_comm_size(mpi_comm_world, n, ierr)
  if (n /= 2) error stop 70
  call inner
contains
  subroutine inner
    include 'mpif.h'
    call mpi_allreduce(mpi_in_place, n, 1, mpi_integer, mpi_sum, mpi_comm_world, ierr)
    if (n /= 4) error stop 71
  end subroutine
end subroutine

program main
  use tour
  call mpi_init(ierr)
  call mpi_comm_rank(mpi_comm_world, me, ierr)
  other = 1 - me
  call point_to_point
  call collectives
  call communicators
  call datatypes_and_files
  call device_buffers
  call with_f08(other)
  call with_the_header_or_nothing
  call mpi_finalize(ierr)
  print '(a, i0)', 'done on ', me
end program
