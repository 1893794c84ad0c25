module m
  integer, allocatable :: kbot(:)
  type blk
    integer :: lo, hi
    real, allocatable :: u(:), w(:)
  end type
contains
  pure integer function cell_of(x)
    real, intent(in) :: x
    cell_of = int(x)+1
  end function
  subroutine locate(x, c)
    real, intent(in) :: x
    integer, intent(out) :: c
    c = int(x)+1
  end subroutine
  subroutine addto(a, v)
    a = a + v
  end subroutine
  subroutine thomas(n, b, d, w)
    real :: b(n), d(n), w(n)
    if (n < 2) return
    w(1) = b(1)
    do k = 2, n
      w(k) = b(k) - w(k-1)
    end do
    d = d*w
  end subroutine
  subroutine wrong(a, b, c, ia, ib, n, m, x, t, w, top, loc, bl)
    real :: a(n*m), b(n*m), c(n,m), x(n), t(n,m), w(m)
    integer :: ia(n+1), ib(n), cc, loc(2)
    type(blk) :: bl
    !$omp target teams loop
    do i = 1, n
      a(cell_of(x(i))) = a(cell_of(x(i))) + b(i)  ! expect: data-race
    end do
    !$omp target teams loop private(cc)
    do i = 1, n
      call locate(x(i), cc)
      a(cc) = a(cc) + b(i)  ! expect: data-race
    end do
    !$omp target teams loop
    do i = 1, n
      call addto(a(ib(i)), x(i))  ! expect: data-race
    end do
    !$omp target teams loop
    do i = 1, n
      call thomas(kbot(i), c(:,i), t(:,i), w)  ! expect: data-race
    end do
    !$omp target teams loop
    do i = 1, n
      c(:,ib(i)) = c(:,ib(i)) + t(:,i)  ! expect: data-race
    end do
    !$omp target teams loop
    do i = 1, n
      a(ib(i)) = max(a(ib(i)), x(i))  ! expect: data-race
    end do
    !$omp target teams loop private(k)
    do i = 1, n
      k = 1
      do while (k <= kbot(i))
        w(k) = c(i,k)  ! expect: data-race
        k = k + 1
      end do
      x(i) = w(1)
    end do
    !$omp target teams loop
    do i = 1, n
      do k = 1, m
        if (k > kbot(i)) exit
        bl%w(k) = c(i,k)  ! expect: data-race
      end do
      x(i) = sum(bl%w)
    end do
    !$omp target teams distribute
    do i = 1, n
      !$omp parallel do
      do k = 1, kbot(i)
        w(k) = c(i,k)  ! expect: data-race
      end do
      !$omp parallel do
      do k = 2, kbot(i)
        t(i,k) = w(k)-w(k-1)
      end do
    end do
    !$omp target teams loop collapse(2) reduction(max:top)
    do j = 1, m; do i = 1, n
      if (c(i,j) > top) then
        top = c(i,j)
        loc = [i,j]  ! expect: data-race
      end if
    end do; end do
    !$omp target teams loop collapse(2) reduction(max:top) map(cc)
    do j = 1, m; do i = 1, n
      top = max(top, c(i,j))
      if (top == c(i,j)) cc = i  ! expect: data-race
    end do; end do
    !$omp target teams loop collapse(2)
    do j = 1, m; do i = 1, n
      c(i,j) = c(i,j) + c(i,min(j+1,kbot(i)))  ! expect: loop-carried-dependence
    end do; end do
    !$omp target teams loop collapse(2) private(k)
    do j = 1, m; do i = 1, n
      k = max(j-1, ia(i))
      c(i,j) = c(i,j) + c(i,k)  ! expect: loop-carried-dependence
    end do; end do
    !$omp target teams loop collapse(2) private(k)
    do j = 2, m; do i = 1, n
      if (j <= kbot(i)) c(i,j) = c(i,j) + c(i,j-1)  ! expect: loop-carried-dependence
    end do; end do
    !$omp target teams distribute
    do i = 1, n
      !$omp parallel do
      do k = 2, kbot(i)
        c(i,k) = c(i,max(1,k-1))  ! expect: loop-carried-dependence
      end do
    end do
    !$omp target teams loop
    do i = 2, n - 1
      do k = -1, 1
        a(i+k) = a(i+k) + x(i)  ! expect: missing-reduction
      end do
    end do
    !$omp target teams loop
    do i = 1, n
      ia(ib(i)) = ia(ib(i)) + 1  ! expect: missing-reduction
      a(ia(ib(i))) = x(i)
    end do
    !$omp target teams distribute parallel do map(tt)
    do i = 1, n
      tt = x(i)  ! expect: data-race
      a(i) = tt
    end do
    !$omp target map(a)
    !$omp parallel do
    do i = 1, n
      uu = x(i)  ! expect: data-race
      a(i) = uu
    end do
    a(1) = uu
    !$omp end target
    !$omp target teams loop collapse(2)
    do j = 2, size(c,2); do i = 1, n
      bl%u(j) = bl%u(max(j-1,lbound(c,2)))  ! expect: data-race
    end do; end do
    !$omp target teams loop
    do j = 1, m
      c(:,j) = c(:,min(j+1,ubound(c,2)))  ! expect: loop-carried-dependence
    end do
  end subroutine
end module
