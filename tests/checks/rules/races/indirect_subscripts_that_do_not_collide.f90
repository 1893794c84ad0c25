module m
  integer, parameter :: nx = 64
  integer, allocatable :: kbot(:), map2(:,:)
  integer, parameter :: cx(9) = [0,1,0,-1,0,1,-1,-1,1]
  type blk
    integer :: lo, hi
    real, allocatable :: u(:), w(:)
  end type
contains
  pure integer function idx(i,j)
    integer, intent(in) :: i,j
    idx = i + nx*(j-1)
  end function
  subroutine seg(a, lo, hi)
    real :: a(*)
    do k = lo, hi
      a(k) = a(k)+1
    end do
  end subroutine
  subroutine chk(x, bad)
    logical :: bad
    if (x < 0) bad = .true.
  end subroutine
  subroutine upd(u, f, i)
    real :: u(*), f(*)
    u(i) = u(i) + f(i)
  end subroutine
  subroutine axpy(n, x, y)
    real :: x(n), y(n)
    y = y + x
  end subroutine
  subroutine right(a, b, c, ia, ib, n, m, bl, bad, x, t)
    real :: a(n*m), b(n*m), c(n,m), x(n), t(n,m)
    integer :: ia(n+1), ib(n)
    type(blk) :: bl(n)
    logical :: bad
    !$omp target teams loop collapse(2)
    do j = 1, m; do i = 1, n
      a(idx(i,j)) = a(idx(i,j)) + c(i,j)
    end do; end do
    !$omp target teams loop
    do i = 1, n
      call seg(a, ia(i), ia(i+1)-1)
      call chk(x(i), bad)
    end do
    !$omp target teams loop
    do i = 1, n
      call upd(a, b, ib(i))
    end do
    !$omp target teams loop
    do i = 1, n
      call axpy(m, b(ia(i)), a(ia(i)))
    end do
    !$omp target teams loop
    do i = 1, n
      call axpy(m, c(1,i), a(ia(i):ia(i)+m-1))
    end do
    !$omp target teams loop
    do i = 1, n
      do k = bl(i)%lo, bl(i)%hi
        bl(i)%u(k) = bl(i)%u(k) + 1
        a(k) = a(k) + x(i)
      end do
    end do
    !$omp target teams loop private(k,lo,hi)
    do i = 1, n
      lo = ia(i); hi = ia(i+1)-1
      do l = lo, hi
        b(l) = b(l)*x(i)
      end do
      k = ia(i)
      do l = 1, m
        if (c(i,l) > 0) then
          a(k) = a(k) + c(i,l)
          k = k + 1
        end if
      end do
    end do
    !$omp target teams loop collapse(2)
    do j = 1, m; do i = 1, n
      c(i+ib(j),j) = c(i+ib(j),j) + t(i,j)
    end do; end do
    !$omp target teams loop private(i,j)
    do l = 1, n
      i = map2(1,l); j = map2(2,l)
      c(i,j) = c(i,j) + 0.5*t(i,j)
    end do
    !$omp target teams loop private(i,j)
    do l = 1, n
      i = map2(1,l); j = map2(2,l)
      c(i,j) = max(c(i,j), 0.)
    end do
    !$omp target teams loop private(i)
    do l = 1, n
      i = ib(l)
      c(i,1) = c(i,2)
      a(i) = 2*a(i) + 1
    end do
    !$omp target teams loop collapse(2)
    do j = 1, m; do i = 1, n
      if (x(i) >= b(j) .and. x(i) < b(j+1)) a(i) = j
    end do; end do
    !$omp target teams loop collapse(2)
    do j = 1, m; do i = 1, n
      if (j == kbot(i)) a(i) = c(i,j)
    end do; end do
    !$omp target teams loop collapse(2)
    do j = 1, m; do i = 1, n
      if (j > kbot(i)) c(i,j) = c(i,kbot(i))
    end do; end do
    !$omp target teams loop collapse(2)
    do j = 1, m; do i = 1, n
      c(i,j) = c(i,j) + t(i,min(j,kbot(i)))
    end do; end do
    !$omp target teams distribute parallel do
    do it = 1, (n+31)/32
      do i = (it-1)*32+1, min(it*32,n)
        a(i) = a(i) + b(i)
      end do
    end do
    !$omp target teams distribute parallel do
    do it = 1, n, 32
      do i = max(it,2), min(it+31,n-1)
        a(i) = a(i) + b(i)
      end do
    end do
    !$omp target teams distribute parallel do private(j)
    do l = 1, 2
      if (l == 1) then; j = 1; else; j = m; end if
      c(:,j) = c(:,j) + 1
    end do
    !$omp target teams distribute parallel do
    do i = 1, n
      do concurrent (k = ia(i):ia(i+1)-1)
        a(k) = a(k) + x(i)
      end do
    end do
    !$omp target teams distribute parallel do private(k)
    do i = 1, n
      k = (i-1)*m
      do l = 1, m
        k = k + 1
        a(k) = a(k) + c(i,l)
      end do
    end do
    !$omp target teams distribute parallel do
    do i = 1, n, 2
      a((i+1)/2) = a((i+1)/2) + b(i)
    end do
    !$omp target teams distribute parallel do
    do i = 1, n
      if (mod(i,2) == 0) a(i/2) = b(i)
    end do
    !$omp target teams distribute parallel do
    do j = 1, n
      do i = 1, j
        a(i + j*(j-1)/2) = a(i + j*(j-1)/2) + c(i,j)
      end do
    end do
    !$omp target teams distribute parallel do
    do i = 1, n
      do k = 1, 9
        c(modulo(i+cx(k)-1,n)+1, k) = t(i,k)
      end do
    end do
    !$omp target teams distribute parallel do
    do i = 1, n
      a(ieor(i-1,4)+1) = a(ieor(i-1,4)+1) + b(i)
      b(mod(i+m,n)+1) = b(mod(i+m,n)+1) + x(i)
    end do
  end subroutine
end module
