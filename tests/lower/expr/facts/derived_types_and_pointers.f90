module m
  use iso_c_binding
  implicit none
  type point
    real :: x = 1, y = 2
  contains
    procedure, non_overridable :: norm
  end type
  type, extends(point) :: marked
    integer :: marks(2) = [3, 4]
  end type
  type bag
    integer, allocatable :: items(:)
    type(point), allocatable :: centre
  end type
  type node
    integer :: value = 0
    type(node), pointer :: next => null()
    integer :: after = 77
  end type
  interface operator(+)
    module procedure add
  end interface
contains
  real function norm(self)
    class(point), intent(in) :: self
    norm = self%x**2 + self%y**2
  end function

  real function last_x(points)
    class(point), intent(in), contiguous :: points(:)
    last_x = points(2)%x + second_y(points)
  end function

  real function second_y(points)
    type(point), intent(in) :: points(2)
    second_y = points(2)%y
  end function

  elemental type(point) function add(a, b)
    type(point), intent(in) :: a, b
    add = point(a%x + b%x, a%y + b%y)
  end function

  type(bag) function bag_of(n)
    integer, value :: n
    n = n + 1
    allocate(bag_of%items(n), source=n)
  end function

  function evens(list)
    integer, intent(in) :: list(:)
    integer, allocatable :: evens(:)
    evens = pack(list, mod(list, 2) == 0)
  end function

  subroutine reset(p, list)
    type(point), intent(out) :: p
    integer, allocatable, intent(out) :: list(:)
  end subroutine

  integer function total(list, extra)
    integer, intent(in), optional :: list(:), extra
    total = 0
    if (present(list)) total = sum(list)
    if (present(extra)) total = total + extra
  end function

  integer function passed_on(list, extra)
    integer, intent(in), optional :: list(:), extra
    passed_on = total(list, extra)
  end function

  subroutine test(failed)
    integer :: failed, n, status
    type(marked) :: k, ks(2)
    type(point) :: ps(3)
    type(bag) :: one, two, many(2)
    type(node), target :: first, second
    integer, allocatable :: list(:), other(:)
    integer(8), allocatable :: wide(:)
    character(40) :: why = ''
    integer, target :: grid(4, 3), flat(6)
    integer, pointer :: row(:), view(:, :), cell
    n = 2
    EXPECT(k%norm() == 5 .and. k%marks(2) == 4 .and. k%point%y == 2)
    ks(2)%x = 10
    EXPECT(last_x(ks) == 12)
    ps%x = [1, 2, 3]
    ps = ps + ps(3)
    EXPECT(all(ps%x == [4, 5, 6]) .and. sum(ps%y) == 12)
    one = bag_of(n)
    one%centre = ps(1)
    two = one
    two%items(1) = 9
    two%centre%x = 0
    EXPECT(n == 2 .and. all(one%items == 3) .and. sum(two%items) == 15 .and. one%centre%x == 4)
    many = two
    many(1)%items = [1]
    many = many(2:1:-1)
    one = one
    EXPECT(size(many(1)%items) == 3 .and. size(many(2)%items) == 1 .and. sum(one%items) == 9)
    two = bag([5, 6])
    EXPECT(sum(two%items) == 11 .and. .not. allocated(two%centre))
    allocate(list(-1:n), stat=status)
    EXPECT(status == 0 .and. lbound(list, 1) == -1 .and. size(list) == 4)
    allocate(list(3), stat=status)
    EXPECT(status /= 0)
    list = [1, 2, 3, 4]
    other = list
    list = [list, 6]
    EXPECT(lbound(other, 1) == -1 .and. lbound(list, 1) == 1 .and. all(evens(list) == [2, 4, 6]))
    wide = other
    EXPECT(lbound(wide, 1) == -1)
    wide = int(other, 8)
    deallocate(other)
    deallocate(other, stat=status, errmsg=why)
    EXPECT(lbound(wide, 1) == -1 .and. status /= 0 .and. why /= '')
    call move_alloc(list, other)
    EXPECT(.not. allocated(list) .and. size(other) == 5)
    EXPECT(passed_on() == 0 .and. passed_on(other, n) == 18 .and. passed_on(extra=n) == 2 .and. total(list) == 0)
    call reset(ps(1), other)
    EXPECT(ps(1)%x == 1 .and. .not. allocated(other))
    first%next => second
    first%next%value = 8
    EXPECT(second%value == 8 .and. first%after == 77 .and. .not. associated(second%next) .and. associated(first%next, second))
    grid = 0
    row => grid(2, :)
    row = [1, 2, 3]
    EXPECT(grid(2, 3) == 3 .and. associated(row, grid(2, :)) .and. .not. associated(row, grid(:3, 1)))
    row(0:) => grid(:, 2)
    cell => row(1)
    flat = [1, 2, 3, 4, 5, 6]
    view(0:1, 2:4) => flat
    EXPECT(cell == 2 .and. view(1, 3) == 4 .and. ubound(view, 2) == 4)
    call c_f_pointer(c_loc(flat), view, [3, n])
    EXPECT(view(1, 2) == 4 .and. c_associated(c_loc(flat), c_loc(flat(1))) .and. c_sizeof(flat) == 24)
    nullify(view)
    EXPECT(.not. associated(view) .and. .not. c_associated(c_null_ptr))
  end subroutine
end module
