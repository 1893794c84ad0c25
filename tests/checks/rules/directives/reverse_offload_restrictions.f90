module m
  !$omp requires reverse_offload
contains
  subroutine s(x)
    use omp_lib
    !$omp target map(x)
    !$omp target device(ancestor: 1) nowait  ! expect: reverse-offload-restriction, reverse-offload
    print *, omp_get_thread_num()  ! expect: reverse-offload-restriction
    !$omp end target
    !$omp end target
  end subroutine
end module
