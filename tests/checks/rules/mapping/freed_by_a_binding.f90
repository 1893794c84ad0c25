module m
  type t
    real, allocatable :: v(:)
  contains
    procedure :: destroy
  end type
contains
  subroutine destroy(self)
    class(t) :: self
    if (allocated(self%v)) deallocate(self%v)  ! expect: freed-while-mapped
  end subroutine
end module
program p
  use m
  type(t) :: x
  allocate(x%v(3))
  !$omp target data map(x%v)
  call x%destroy()
  !$omp end target data
end program
