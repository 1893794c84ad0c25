subroutine s(gpu)
  logical :: gpu
  real :: w(9), v(9)
  real, save :: kept(9)
  if (gpu) then
    !$omp target enter data map(alloc: w, kept)
  end if
  call enter(v)
  if (gpu) then
    !$omp target exit data map(delete: w)
  end if
  call leave(v)
end subroutine
subroutine enter(x)
  real :: x(9)
  !$omp target enter data map(alloc: x)
end subroutine
subroutine leave(x)
  real :: x(9)
  !$omp target exit data map(release: x)
end subroutine
