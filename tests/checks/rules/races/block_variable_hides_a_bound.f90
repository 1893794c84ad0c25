subroutine s(a,n)
 real :: a(n)
 integer :: i
 !$omp target teams distribute parallel do
 do i=1,n
  block
   real :: t
   t = a(i)
   block
     integer :: n
     n = i
     a(n) = t
   end block
  end block
 end do
end
