program p
 real :: u(20)
 u = 1
 associate(lo => u(1:10), hi => u(11:20))
 !$omp target teams loop map(to: lo(1:10)) map(from: hi(1:10))
 do i=1,10
  hi(i) = lo(11-i)
 end do
 end associate
 print *, u
end
