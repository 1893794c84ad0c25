program p
 real :: u(10,2)
 u = 1
 associate(a => u(:,1))
 !$omp target enter data map(to:a)
 end associate
 associate(b => u(:,2))
 !$omp target teams loop
 do i=1,10
  b(i) = 2
 end do
 end associate
 print *, u
end
