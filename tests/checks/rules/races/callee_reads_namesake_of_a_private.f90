module k
 real :: t = 1
 !$omp declare target(t)
contains
 real function g(x)
  !$omp declare target
  g = x*t
 end function
end module
subroutine s(a,n)
 use k, only: g
 real :: a(n)
 !$omp target teams distribute parallel do private(t) default(none) shared(a,n)
 do i=1,n
  t = g(a(i))
  a(i) = t
 end do
end
