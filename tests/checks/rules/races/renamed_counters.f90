module k
 integer :: n, i
end module
subroutine s(a,n)
 use k, only: m => n, ii => i
 real :: a(n,m)
 !$omp target teams distribute parallel do collapse(2)
 do ii=1,m
 do i=1,n
  a(i,ii) = a(i,ii) + 1
 end do
 end do
 !$omp target teams distribute parallel do
 do ii=1,m
  do i=2,n
  a(i,ii) = a(i-1,ii) + 1
  end do
 end do
end
