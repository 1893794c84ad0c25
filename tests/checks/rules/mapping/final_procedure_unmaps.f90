module m
  type buffer
    real, allocatable :: values(:)
  contains
    final :: release
  end type
contains
  subroutine release(self)
    type(buffer) :: self
    !$omp target exit data map(delete: self%values)
  end subroutine
  subroutine work
    type(buffer) :: scratch
    allocate(scratch%values(9))
    !$omp target enter data map(alloc: scratch%values)
  end subroutine
end module
