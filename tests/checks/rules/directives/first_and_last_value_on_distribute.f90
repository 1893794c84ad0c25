subroutine both(b, t)
  integer :: b(100), t, i
  !$omp target teams distribute parallel do firstprivate(t) lastprivate(t)  ! expect: invalid-clause
  do i = 1, 100
    t = b(i)
  end do
  !$omp target parallel do firstprivate(t) lastprivate(t)
  do i = 1, 100
    t = b(i)
  end do
end subroutine
