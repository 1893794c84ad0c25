subroutine s(a,n,m)
 real :: a(n,m)
 integer :: i
 !$omp target teams distribute parallel do
 do j=1,m
  associate(col => a(:,j))
   do i=2,n
    col(i) = col(i-1)
   end do
   call f(col)
   block
    integer :: j
    do j=1,n
      col(j) = col(j) + 1
    end do
   end block
  end associate
 end do
contains
subroutine f(x)
real x(:)
x(1) = x(2)
end subroutine
end
