module fields
  implicit none
  type :: field
    real, pointer :: v(:)
    integer :: m, other
  end type
  integer :: factor(2) = 1
  !$omp declare target(factor)
contains
  subroutine stale_on_host()
    integer :: a(3, 4, 5), k
    character(80) :: text
    a = 0
    !$omp target data map(to: a)
    !$omp target
    a(2, 3, 4) = 7
    !$omp end target
    k = a(1, 1, 1)
    k = a(2, 3, 4) ! expect: stale-host-read `a(2, 3, 4)` is read on the host
    write (text, '(60i1)') a ! expect: stale-host-read element 44 of `a`
    !$omp end target data
  end subroutine

  subroutine stale_on_device()
    real(8) :: a(-3:8), s
    a = 1
    factor(2) = 5
    !$omp target enter data map(to: a)
    a(-2) = 9
    !$omp target map(from: s)
    s = sum(a) ! expect: stale-device-read `a(-2)`
    s = s*factor(2) ! expect: stale-device-read `factor(2)`
    !$omp end target
    !$omp target map(to: a) map(from: s)
    s = a(-2) ! expect: ineffective-map
    !$omp end target
    !$omp target exit data map(delete: a)
  end subroutine

  subroutine unset()
    real :: a(8), b(8), s
    a = 1
    !$omp target map(alloc: a) map(from: b)
    b(1) = a(3) ! expect: uninitialized-device-read `a(3)`
    !$omp end target
    s = b(1)
    s = b(2) ! expect: uninitialized-device-read copied from device memory that nothing had set
  end subroutine

  subroutine overwritten()
    integer :: a(8), k
    a = 1
    !$omp target data map(tofrom: a)
    a(4) = 2
    !$omp end target data
    k = a(4) ! expect: stale-host-read replaced by the device's older value
  end subroutine

  subroutine lost()
    integer :: a(8), b(8), s, t, k
    a = 0; s = 0; t = 0
    !$omp target map(to: a)
    a(5) = 1 ! expect: lost-device-write before a later kernel reads it
    s = 3 ! expect: lost-scalar-write so the host does not get
    t = 4 ! expect: lost-scalar-write so a later kernel does not get
    !$omp end target
    !$omp target map(to: a) map(from: b)
    b = a + t
    !$omp end target
    k = s
  end subroutine

  subroutine lost_sum()
    real :: total, other
    integer :: i
    total = 0; other = 0
    !$omp target
    !$omp parallel do reduction(+: total, other)
    do i = 1, 10
      total = total + i ! expect: lost-scalar-write `total`
      other = other + i ! expect: lost-scalar-write `other`
    end do
    !$omp end target
    call consume(total); call consume(other)
  end subroutine

  subroutine consume(x)
    real :: x, y
    y = x
  end subroutine

  subroutine beyond(n)
    integer :: a(100), grid(4, 3), n, k
    a = 1; grid = 0
    !$omp target map(tofrom: a(1:50), grid)
    a(n + 50) = 2 ! expect: map-out-of-bounds `a(51)` is written on the device, outside the part
    grid(n + 4, 2) = 1 ! expect: map-out-of-bounds outside the bounds 1:4 of dimension 1
    a(n*2000000000) = 1 ! expect: map-out-of-bounds the subscript 2000000000
    !$omp end target
    k = grid(2 - n, n - 1) + 0*n ! expect: map-out-of-bounds `grid(1, 0)` is used on the host
  end subroutine

  subroutine placeholder(x, n)
    integer :: n
    real :: x(n)
    !$omp target map(to: x) ! expect: map-out-of-bounds but `small` has only 8 bytes
    if (n < 0) x(1) = 0
    !$omp end target
  end subroutine

  subroutine host_pointer()
    type(field) :: f
    allocate(f%v(4), source=1.0)
    !$omp target map(tofrom: f)
    f%v(2) = 3 ! expect: unmapped-component `f%v(2)`
    !$omp end target
    deallocate(f%v)
  end subroutine

  subroutine lives()
    real, allocatable :: freed(:), left(:)
    real :: local(4)
    allocate(freed(4), left(4))
    !$omp target enter data map(alloc: freed)
    !$omp target enter data map(alloc: left) ! expect: unbalanced-map `left`
    !$omp target enter data map(alloc: local) ! expect: unbalanced-map `local`
    deallocate(freed) ! expect: freed-while-mapped
  end subroutine

  subroutine early()
    integer :: a(8), b(8), k
    a = 0
    !$omp target map(tofrom: a) nowait
    a = 1
    !$omp end target
    k = a(1) ! expect: missing-wait is read on the host
    !$omp taskwait
    !$omp target data map(to: a) map(from: b)
    !$omp target nowait depend(out: a)
    a = 2
    !$omp end target
    !$omp target update from(a) ! expect: missing-wait `a` is copied
    !$omp target depend(in: b)
    b = a ! expect: missing-wait is read on the device
    !$omp end target
    !$omp taskwait
    !$omp end target data
  end subroutine

  subroutine absent()
    real :: a(4)
    !$omp target update to(present: a) ! expect: not-present
  end subroutine
end module

program main
  use fields
  real :: small(2) = 0
  call stale_on_host()
  call stale_on_device()
  call unset()
  call overwritten()
  call lost()
  call lost_sum()
  call beyond(1)
  call placeholder(small, 1000)
  call host_pointer()
  call lives()
  call lives()
  call early()
  call absent()
end program
