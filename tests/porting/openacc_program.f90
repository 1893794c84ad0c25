! Each procedure prints something that goes wrong if one rule of the translation does.
module grid
  implicit none
  integer, parameter :: n = 96
  type field
    integer :: scale = 3
    integer, allocatable :: values(:)
  end type
  integer, allocatable :: table(:)
  integer :: offset
  !$acc declare create(table, offset)
contains
  integer function looked_up(i)
    !$acc routine seq
    use iso_fortran_env
    integer, intent(in) :: i
    looked_up = table(i) + offset
  end function

  subroutine doubled(a)
    integer :: a(n), i
    !$acc declare copy(a)
    !$acc parallel loop present(a)
    do i = 1, n
      a(i) = 2*a(i)
    end do
  end subroutine

  subroutine queued(a, queue)
    integer :: a(n), queue, i
    !$acc parallel loop default(present) async(queue)
    do i = 1, n
      a(i) = a(i) + queue
    end do
  end subroutine
end module

program main
  use grid
  implicit none
  call scalars
  call levels
  call kernels
  call queues
  call resident
  call components
  call library
contains
  subroutine scalars
    integer :: a(n), b(n), i, t, total, top, on_device, factor
    a = [(i, i = 1, n)]
    total = 5; top = 0; t = -1; factor = 2
    !$acc parallel loop reduction(+:total) reduction(max:top) copyin(a) copyout(b)
    do i = 1, n
      t = a(i)*factor
      b(i) = t + 1
      total = total + t
      top = max(top, t)
    end do
    print *, sum(b), total, top
    on_device = 0
    !$acc data copy(on_device)
    !$acc serial
    on_device = 7
    !$acc end serial
    !$acc parallel loop
    do i = 1, n
      b(i) = on_device
    end do
    !$acc end data
    print *, sum(b), on_device
    !$acc parallel
    t = factor + 1
    !$acc loop
    do i = 1, n
      b(i) = t*i
    end do
    !$acc end parallel
    print *, sum(b)
  end subroutine

  subroutine levels
    integer :: u(n, 8), sums(8), work(n), bins(4), i, j, s, old, order(n)
    u = reshape([(i, i = 1, 8*n)], [n, 8])
    !$acc parallel loop gang private(work, s)
    do j = 1, 8
      !$acc loop vector
      do i = 1, n
        work(i) = u(i, j)*j
      end do
      s = 0
      !$acc loop vector reduction(+:s)
      do i = 1, n
        s = s + work(n + 1 - i)
      end do
      sums(j) = s
    end do
    print *, sums
    bins = 0
    !$acc parallel loop
    do i = 1, n
      !$acc atomic capture
      old = bins(mod(i, 4) + 1)
      bins(mod(i, 4) + 1) = bins(mod(i, 4) + 1) + 1
      !$acc end atomic
      order(i) = old
    end do
    print *, bins, sum(order)
  end subroutine

  subroutine kernels
    integer :: a(n), b(n), i, step, total, last
    total = 0
    !$acc kernels copyout(b)
    a = 1
    do i = 2, n
      a(i) = a(i - 1) + i
    end do
    step = a(3)
    do i = 1, n
      last = a(i) + step
      b(i) = last
      total = total + b(i)
    end do
    !$acc end kernels
    print *, sum(b), total, step, last
    !$acc kernels
    do step = 1, 3
      do i = 1, n
        a(i) = b(n + 1 - i) + step
      end do
      do concurrent (i = 1:n)
        b(i) = a(i)
      end do
    end do
    !$acc end kernels
    print *, b(1), b(n)
  end subroutine

  subroutine queues
    integer :: a(n), b(n), i
    a = 1; b = 2
    !$acc enter data copyin(a) async(1)
    !$acc data copy(b) async(2)
    call queued(a, 1)
    call queued(b, 2)
    !$acc wait(1) async(2)
    !$acc parallel loop present(a, b) async(2)
    do i = 1, n
      b(i) = b(i)*a(i)
    end do
    !$acc end data
    !$acc exit data copyout(a) wait(2)
    print *, sum(a), sum(b)
  end subroutine

  subroutine resident
    integer :: a(n), i
    allocate(table(n))
    table = [(3*i, i = 1, n)]
    offset = 4
    !$acc update device(table, offset)
    !$acc parallel loop copyout(a)
    do i = 1, n
      a(i) = looked_up(i)
    end do
    if (allocated(table)) deallocate(table)
    call doubled(a)
    print *, sum(a)
  end subroutine

  subroutine components
    type(field) :: f
    integer :: i
    allocate(f%values(n), source=0)
    !$acc enter data copyin(f)
    !$acc enter data create(f%values)
    !$acc parallel loop
    do i = 1, n
      f%values(i) = f%scale*i
    end do
    !$acc exit data copyout(f%values)
    !$acc exit data delete(f)
    print *, sum(f%values)
  end subroutine

  subroutine library
    use openacc
    integer :: a(n), i
    a = 1
    call acc_copyin(a(1), 4*n)
    call acc_copyin(a)
    !$acc parallel loop present(a) async(3)
    do i = 1, n
      a(i) = a(i) + i
    end do
    call acc_wait(3)
    call acc_copyout_finalize(a)
    print *, sum(a)
  end subroutine
end program
