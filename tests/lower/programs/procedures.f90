module callbacks
  use iso_c_binding
  implicit none
  abstract interface
    real function unary(x)
      real, intent(in) :: x
    end function
  end interface
  type :: task
    real :: weight = 2
    procedure(unary), pointer, nopass :: rule => halved
    procedure(weighed), pointer :: method => null()
  end type
  procedure(unary), pointer :: saved => null()
  interface apply
    module procedure apply_function, apply_number
  end interface
  interface operator(.by.)
    module procedure apply_number
  end interface
contains
  real function halved(x)
    real, intent(in) :: x
    halved = x/2
  end function
  real function weighed(self, x)
    class(task), intent(in) :: self
    real, intent(in) :: x
    weighed = self%weight*x
  end function
  real function apply_function(f, x, g)
    procedure(unary) :: f
    real, intent(in) :: x
    procedure(unary), optional :: g
    apply_function = f(x)
    if (present(g)) apply_function = inner()
  contains
    real function inner()
      inner = g(f(x))
    end function
  end function
  real function apply_number(f, x)
    real, intent(in) :: f, x
    apply_number = f*x
  end function
  function chosen() result(f)
    procedure(unary), pointer :: f
    f => halved
  end function
  subroutine keep(f)
    procedure(unary) :: f
    saved => f
  end subroutine
  subroutine choose(f)
    procedure(unary), pointer, intent(out) :: f
    f => halved
  end subroutine
  ! Each level passes on a procedure that sees its own `depth`.
  recursive real function nested(depth, f) result(total)
    integer, intent(in) :: depth
    procedure(unary) :: f
    if (depth == 0) then
      total = f(0.0)
    else
      total = nested(depth - 1, shifted)
    end if
  contains
    recursive real function shifted(x) result(y)
      real, intent(in) :: x
      y = f(10*x + depth)
    end function
  end function
  real function later(offset)
    real, intent(in) :: offset
    call register()
    later = saved(1.0)
  contains
    subroutine register()
      call keep(add)
    end subroutine
    real function add(x)
      real, intent(in) :: x
      add = x + offset
    end function
  end function
  function upto(n, calls)
    integer, intent(in) :: n
    integer, intent(inout) :: calls
    integer :: upto(n), i
    calls = calls + 1
    upto = [(i, i=1, n)]
  end function
  integer(c_int) function increment(n) bind(c)
    integer(c_int), value :: n
    increment = n + 1
  end function
end module

subroutine old_style(visit, f, total)
  real f
  character(5) :: word
  word = 'hello'
  call visit(word, 'abc', total)
  total = total + f(4.0)
end subroutine

subroutine visitor(fixed, assumed, total)
  character(5) :: fixed
  character(*) :: assumed
  total = index(fixed, 'o') + 10*len(assumed)
end subroutine

program procedures
  use callbacks
  implicit none
  external :: visitor
  intrinsic :: sqrt
  procedure(unary), pointer :: p
  procedure(increment), pointer :: from_c
  type(task) :: job, jobs(2)
  real :: total, factor = 2
  integer :: calls = 0, i, n = 20

  if (apply(halved, 8.0) /= 4 .or. apply(halved, 8.0, halved) /= 2 .or. apply(3.0, 2.0) /= 6) error stop 1
  if (associated(saved) .or. associated(job%method) .or. job%rule(3.0) /= 1.5) error stop 2
  job%method => weighed
  jobs = job
  jobs(2)%weight = 5
  if (jobs(1)%method(3.0) /= 6 .or. jobs(2)%method(x=3.0) /= 15) error stop 3
  p => chosen()
  if (.not. associated(p, halved) .or. .not. associated(p, job%rule) .or. apply(p, 2.0) /= 1) error stop 4
  nullify (p)
  if (associated(p)) error stop 5
  call choose(p)
  !$omp parallel private(p) num_threads(2)
  !$ p => null()
  !$omp end parallel
  !$omp parallel default(firstprivate) num_threads(2)
  !$ p => null()
  !$omp end parallel
  job = task(1.0, p, null())
  if (job%rule(6.0) /= 3) error stop 6
  if (nested(3, halved) /= 61.5 .or. later(4.0) /= 5) error stop 7
  call old_style(visitor, sqrt, total)
  if (total /= 37) error stop 8
  call c_f_procpointer(c_funloc(increment), from_c)
  if (from_c(4) /= 5) error stop 9
  if (sum([(upto(i, calls), i=1, n), 7]) /= 1547) error stop 10
  if (calls /= n .or. (total .by. factor) /= 74) error stop 11
  print '(a)', 'ok'
end program
