subroutine s(early)
  logical :: early
  real, allocatable :: w(:)
  allocate(w(9))
  !$omp target enter data map(alloc: w)  ! expect: unbalanced-map
  if (early) return
  !$omp target exit data map(delete: w)
end subroutine
! ---
subroutine s(gpu)
  logical :: gpu
  real :: w(9), v(9)
  real, save :: kept(9)
  if (gpu) then
    !$omp target enter data map(alloc: w, kept)
  end if
  call enter(v)
  if (gpu) then
    !$omp target exit data map(delete: w)
  end if
  call leave(v)
end subroutine
subroutine enter(x)
  real :: x(9)
  !$omp target enter data map(alloc: x)
end subroutine
subroutine leave(x)
  real :: x(9)
  !$omp target exit data map(release: x)
end subroutine
! ---
subroutine s()
  real :: w(9)
  do k = 1, 3
    !$omp target enter data map(alloc: w)  ! expect: unbalanced-map
  end do
  !$omp target exit data map(release: w)
end subroutine
! ---
program p
  real, allocatable :: a(:), b(:), c(:)
  allocate(a(3), b(3), c(6))
  !$omp target enter data map(alloc: a, b)
  a = [a, 1.0]  ! expect: freed-while-mapped
  b = 0
  call move_alloc(c, b)  ! expect: freed-while-mapped
end program
! ---
program p
  real, allocatable :: a(:)
  allocate(a(3))
  !$omp target enter data map(alloc: a)
  a = [1.0, 2.0, 3.0, 4.0]  ! expect: freed-while-mapped
end program
! ---
module m
  type t
    real, allocatable :: v(:)
  contains
    procedure :: destroy
  end type
contains
  subroutine destroy(self)
    class(t) :: self
    if (allocated(self%v)) deallocate(self%v)  ! expect: freed-while-mapped
  end subroutine
end module
program p
  use m
  type(t) :: x
  allocate(x%v(3))
  !$omp target data map(x%v)
  call x%destroy()
  !$omp end target data
end program
! ---
program p
  real :: a(100), g(8, 8)
  n = 100
  !$omp target data map(a(1:n/2), g(:, 1:4))
  call clear(a, n)
  !$omp target teams loop collapse(2)
  do j = 1, 5
    do i = 1, 8
      g(i, j) = 0  ! expect: map-out-of-bounds
    end do
  end do
  !$omp end target data
end program
subroutine clear(x, m)
  real :: x(m)
  !$omp target teams loop
  do i = 1, m
    x(i) = 0  ! expect: map-out-of-bounds
  end do
end subroutine
! ---
subroutine s(u, d, m)
  real :: u(0:m + 1), d(m)
  !$omp target teams loop map(u(1:m))
  do i = 1, m
    if (i > 1) d(i) = u(i - 1)
    d(i) = d(i) + u(min(i + 1, m))
  end do
  !$omp target teams loop map(u(1:m)) private(next)
  do i = 1, m
    next = i + 1
    d(i) = u(next)  ! expect: map-out-of-bounds
  end do
end subroutine
! ---
subroutine s(x, y, m)
  real :: x(m, *), y(*)
  !$omp target data map(x(:, 1:m), y(:m))
  !$omp target update from(x)  ! expect: assumed-size-map
  !$omp end target data
end subroutine
! ---
subroutine s(x)
  real :: x(*)
  !$omp target  ! expect: assumed-size-map
  x(1) = 0
  !$omp end target
end subroutine
subroutine mapped_by_its_caller(x)
  real :: x(*)
  !$omp target
  x(1) = 0
  !$omp end target
end subroutine
program p
  real :: a(9), b(9)
  call s(a)
  !$omp target data map(b)
  call mapped_by_its_caller(b)
  !$omp end target data
end program
! ---
subroutine s(g, n)
  real :: g(n, n, n)
  !$omp target enter data map(to: g(:, :, 2:3))
  !$omp target update to(g(1, :, 2))
  !$omp target exit data map(from: g(2:n - 1, :, 2))  ! expect: noncontiguous-map
end subroutine
subroutine t(g, n)
  real :: g(n, n, n)
  !$omp target enter data map(to: g(1:n, 2:3, 1))
end subroutine
! ---
module m
  type t
    real, pointer :: v(:), w(:)
  end type
contains
  subroutine work(f)
    type(t) :: f
    !$omp target teams loop
    do i = 1, 9
      f%v(i) = f%w(i)  ! expect: unmapped-component
    end do
  end subroutine
end module
program p
  use m
  type(t) :: f
  real, target :: store(9)
  allocate(f%v(9))
  f%w => store
  !$omp target enter data map(to: f, f%v)
  call work(f)
end program
! ---
module m
  type t
    real, pointer :: v(:)
  end type
  !$omp declare mapper(t :: x) map(x, x%v)
end module
program p
  use m
  type(t) :: f
  allocate(f%v(9))
  !$omp target
  f%v(1) = 0
  !$omp end target
end program
! ---
program p
  real :: a(9), b(9)
  !$omp target enter data map(alloc: a, b)
  !$omp target nowait depend(out: a)
  a = 1
  !$omp end target
  !$omp target nowait depend(in: a) depend(out: b)
  b = a
  !$omp end target
  !$omp target update from(a) depend(in: b)
  print *, a
  !$omp target update from(b) nowait
  print *, b  ! expect: missing-wait
  !$omp taskwait
end program
! ---
program p
  real :: a(9), b(9)
  a = 0
  call launch(a, b)
  a(1) = 2  ! expect: missing-wait
  !$omp taskwait
  !$omp taskgroup
  call launch(a, b)
  !$omp end taskgroup
  print *, b
end program
subroutine launch(x, y)
  real :: x(9), y(9)
  !$omp target map(to: x) map(from: y) nowait
  y = x
  !$omp end target
end subroutine
! ---
subroutine s(a, b)
  real :: a(9), b(9)
  !$omp target data map(from: a, b)
  !$omp target nowait depend(out: a)
  a = 1
  !$omp end target
  !$omp target depend(in: b)
  b = a  ! expect: missing-wait
  !$omp end target
  !$omp taskwait
  !$omp end target data
end subroutine
