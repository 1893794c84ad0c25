module views
  use iso_c_binding, only: c_ptr, view => c_f_pointer
contains
  subroutine clear(address, i)
    !$omp declare target
    type(c_ptr), value :: address
    real, pointer :: v(:)
    call view(address, v, [100])  ! expect: device-runtime-call
    v(i) = 0
  end subroutine
  subroutine right(address, n)
    type(c_ptr) :: address
    real, pointer :: v(:)
    call view(address, v, [n])
    !$omp target teams loop has_device_addr(v)
    do i = 1, n
      v(i) = 0
    end do
  end subroutine
end module
