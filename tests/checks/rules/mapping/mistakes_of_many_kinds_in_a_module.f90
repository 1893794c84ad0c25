module sv
contains
  subroutine tick(x)
    !$omp declare target
    integer :: x, n
    data n /0/
    logical :: first = .true.  ! expect: device-saved-local
    if (first) first = .false.
    x = 1
  end subroutine
  function vec(k) result(r)
    !$omp declare target
    integer :: r(k)
    r = 1
  end function
  subroutine app(f, x)
    !$omp declare target
    interface
      integer function f(x)
        integer :: x
      end function
    end interface
    integer :: x
    x = f(x)  ! expect: device-indirect-call
  end subroutine
  subroutine blk(n)
    integer :: n
    block
      real :: w(n)
      !$omp target enter data map(alloc: w)  ! expect: unbalanced-map
    end block
  end subroutine
  subroutine st(a)
    integer :: a(9)
    character(20) :: s
    !$omp target
    write (s, *) a(1)  ! expect: device-io
    !$omp end target
  end subroutine
  subroutine grow(w, n)
    real, allocatable :: w(:), t(:)
    allocate(t(2*n))
    !$omp target enter data map(to: w)
    call move_alloc(from=t, to=w)  ! expect: freed-while-mapped
  end subroutine
  subroutine lp(a, n)
    real :: a(n), x
    !$omp target teams distribute parallel do
    do  ! expect: non-canonical-loop
    end do
    !$omp target teams distribute parallel do collapse(2)
    do j = 1, n
      m = j + 1  ! expect: data-race
      do i = 1, m  ! expect: non-canonical-loop
      end do
    end do
    !$omp target teams distribute parallel do
    do j = 1, n
      if (a(j) < 0) return  ! expect: non-canonical-loop
    end do
  end subroutine
end module
