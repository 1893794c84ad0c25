module shapes
  implicit none
  type, abstract :: shape
    real(8) :: scale = 1
    integer(1) :: tag = 7
  contains
    procedure(measure), deferred :: area
    procedure :: twice
    procedure, nopass :: label => shape_label
    procedure, pass(self) :: times
    generic :: operator(*) => times
  end type
  abstract interface
    elemental real function measure(self)
      import :: shape
      class(shape), intent(in) :: self
    end function
  end interface
  type, extends(shape) :: square
    integer(1) :: mark = 3
    real :: side = 2
  contains
    procedure :: area => square_area
  end type
  type, extends(square) :: tower
    real, allocatable :: floors(:)
  contains
    procedure :: area => tower_area
    procedure, nopass :: label => tower_label
  end type
  type :: holder
    class(shape), allocatable :: item
    class(*), allocatable :: anything(:)
  end type
  type :: tree
    integer :: key = 0
    type(tree), allocatable :: left
  end type
contains
  elemental real function square_area(self)
    class(square), intent(in) :: self
    square_area = self%side**2
  end function
  elemental real function tower_area(self)
    class(tower), intent(in) :: self
    tower_area = self%square%area()
    if (allocated(self%floors)) tower_area = tower_area + sum(self%floors)
  end function
  real function twice(self)
    class(shape), intent(in) :: self
    twice = 2*self%area()
  end function
  real function times(n, self)
    integer, intent(in) :: n
    class(shape), intent(in) :: self
    times = n*self%area()
  end function
  function shape_label() result(text)
    character(:), allocatable :: text
    text = 'shape'
  end function
  function tower_label() result(text)
    character(:), allocatable :: text
    text = 'tower!'
  end function
  function make(floors) result(made)
    integer, intent(in) :: floors
    class(shape), allocatable :: made
    if (floors == 0) then
      allocate (square :: made)
    else
      allocate (made, source=tower(floors=spread(1.0, 1, floors)))
    end if
  end function
  integer function kind_of(x)
    class(*), intent(in) :: x
    select type (x)
    class default
      kind_of = -1
    class is (shape)
      kind_of = 1
    class is (square)
      kind_of = 2
    type is (square)
      kind_of = 3
    type is (integer)
      kind_of = 100 + x
    type is (real(8))
      kind_of = 5
    type is (character(*))
      kind_of = 200 + len(x)
    type is (logical)
      kind_of = merge(7, 8, x)
    end select
  end function
  subroutine reset(x)
    class(shape), intent(out) :: x
  end subroutine
  real function total(many, n)
    integer, intent(in) :: n
    class(shape), intent(in) :: many(n)
    total = sum(many%area())
    select type (many)
    class is (square)
      call widen(many, n)
    end select
  end function
  subroutine widen(many, n)
    integer, intent(in) :: n
    class(square), intent(in) :: many(n)
    if (sides(many, n) /= 2*n) error stop 30
  end subroutine
  real function sides(plain, n)
    integer, intent(in) :: n
    type(square), intent(in) :: plain(n)
    sides = sum(plain%side)
  end function
  subroutine flatten(plain)
    type(square) :: plain(:)
    plain = square(side=5)
  end subroutine
  real function perhaps(x)
    class(shape), intent(in), optional :: x
    perhaps = -1
    if (present(x)) perhaps = x%area()
  end function
end module

program polymorphism
  use shapes
  implicit none
  class(shape), allocatable :: one, other, many(:)
  class(shape), pointer :: view(:), alone
  class(*), allocatable :: anything
  class(*), pointer :: nowhere => null()
  type(tower), target :: towers(4)
  type(tower), allocatable :: movable
  type(holder) :: first, second
  type(tree) :: root, copy
  integer :: i

  one = make(0)
  if (one%area() /= 4 .or. one%twice() /= 8 .or. 3*one /= 12 .or. one%label() /= 'shape') error stop 1
  one = make(3)
  if (one%area() /= 7 .or. one%label() /= 'tower!') error stop 2
  other = one
  select type (one)
  type is (tower)
    one%floors = 5
  end select
  if (one%area() /= 19 .or. other%area() /= 7) error stop 3
  if (.not. same_type_as(one, other) .or. same_type_as(one, square())) error stop 4
  if (.not. extends_type_of(one, square()) .or. extends_type_of(square(), one)) error stop 5
  if (storage_size(one) /= storage_size(towers)) error stop 6
  call reset(one)
  if (one%area() /= 4) error stop 7
  deallocate (one)
  if (perhaps(one) /= -1 .or. perhaps(other) /= 7 .or. perhaps(make(1)) /= 5) error stop 8
  allocate (one, mold=other)
  if (one%area() /= 4 .or. kind_of(one) /= 2) error stop 9

  if (any([kind_of(square()), kind_of(4), kind_of(1d0), kind_of(1.0)] /= [3, 104, 5, -1])) error stop 10
  if (any([kind_of('abc'), kind_of(i > huge(i)), kind_of(root)] /= [203, 8, -1])) error stop 11
  anything = 'hello'
  if (kind_of(anything) /= 205) error stop 12
  anything = 9
  if (kind_of(anything) /= 109) error stop 13
  anything = other
  if (kind_of(anything) /= 2 .or. same_type_as(nowhere, anything)) error stop 14

  do i = 1, 4
    towers(i)%floors = [real(i)]
  end do
  view => towers(::2)
  alone => view(2)
  if (any(view%area() /= [5, 7]) .or. alone%area() /= 7 .or. .not. associated(alone, towers(3))) error stop 15
  if (total(view, 2) /= 12 .or. total(towers, 4) /= 26) error stop 16
  allocate (many(0:1), source=view)
  call flatten(towers%square)
  if (any(towers%area() /= [26, 27, 28, 29]) .or. any(many%area() /= [5, 7])) error stop 17
  select type (many)
  class is (square)
    if (lbound(many, 1) /= 0 .or. any(many%side /= 2)) error stop 18
    many(1)%side = 1
  end select
  many = many(1:0:-1)
  if (any(many%area() /= [4, 5]) .or. lbound(many, 1) /= 0) error stop 19

  movable = towers(1)
  call move_alloc(movable, first%item)
  first%anything = [1.5, 2.5]
  second = first
  deallocate (first%item)
  first%anything = ['ab']
  if (allocated(movable) .or. second%item%area() /= 26) error stop 20
  select type (numbers => second%anything)
  type is (real)
    if (any(numbers /= [1.5, 2.5])) error stop 21
  class default
    error stop 22
  end select
  second = holder(make(2), null())
  if (second%item%area() /= 6 .or. allocated(second%anything)) error stop 23

  allocate (root%left)
  allocate (root%left%left)
  root%left%left%key = 3
  copy = root
  root%left%left%key = 4
  root = (root%left)
  if (copy%left%left%key /= 3 .or. root%left%key /= 4 .or. allocated(root%left%left)) error stop 24

  block
    type, extends(square) :: local
      integer :: extra = 11
    end type
    one = local()
    if (kind_of(one) /= 2 .or. one%area() /= 4) error stop 25
    call reset(one)
  end block
  print '(a)', 'ok'
end program
