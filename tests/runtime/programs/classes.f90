! A polymorphic variable is mapped with the size and the bindings of its dynamic type.
module models
  implicit none
  type :: model
    real, allocatable :: values(:)
  contains
    procedure :: weight
  end type
  type, extends(model) :: heavy
    real :: extra(20) = 5
  contains
    procedure :: weight => heavy_weight
  end type
contains
  real function weight(self)
    class(model), intent(in) :: self
    weight = 1
  end function
  real function heavy_weight(self)
    class(heavy), intent(in) :: self
    heavy_weight = self%extra(20)
  end function
  subroutine scale(self)
    class(model), intent(inout) :: self
    integer :: i
    !$omp target teams distribute parallel do map(tofrom: self)
    do i = 1, size(self%values)
      self%values(i) = self%values(i)*self%weight()
    end do
    select type (self)
    type is (heavy)
      !$omp target map(tofrom: self)
      self%extra(20) = self%values(1)
      !$omp end target
    end select
  end subroutine
  subroutine resident(self)
    class(model), intent(inout) :: self
    integer :: i
    !$omp target enter data map(to: self%values)
    !$omp target teams distribute parallel do map(to: self%values)
    do i = 1, size(self%values)
      self%values(i) = -self%values(i)
    end do
    !$omp target exit data map(from: self%values)
  end subroutine
  subroutine move(data, is_entering)
    real :: data(..)
    logical, intent(in) :: is_entering
    !$omp target enter data map(to: data) if(is_entering)
    !$omp target exit data map(from: data) if(.not. is_entering)
  end subroutine
end module

program classes
  use models
  implicit none
  type(model) :: plain
  class(model), allocatable :: chosen
  real :: grid(3, 4) = 1

  plain%values = [1, 2]
  allocate (chosen, source=heavy([3.0, 4.0]))
  call scale(plain)
  call scale(chosen)
  call resident(chosen)
  if (any(plain%values /= [1, 2]) .or. any(chosen%values /= [-15, -20]) .or. chosen%weight() /= 15) error stop 1
  call move(grid, .true.)
  grid = 0
  !$omp target
  grid = grid + 1
  !$omp end target
  call move(grid, .false.)
  if (any(grid /= 2)) error stop 2
  print '(a)', 'ok'
end program
