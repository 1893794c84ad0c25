block data constants
  real(8) :: table(3)
  integer(1) :: small
  character(4) :: word
  complex :: z
  common /fixed/ small, table, word, z
  data small/-3/, table(2:3)/2*1.5d0/, word(2:3)/'ok'/, z/(1, 2)/
end block data

subroutine fill_blank()
  common shorter(2)
  shorter = 7
end subroutine

subroutine counter(total)
  integer :: total, calls, step
  save calls
  data calls/0/
  calls = calls + 1
  entry peek(total)
  total = calls
  return
  entry skip(step, *, *)
  calls = calls + step
  if (step > 0) return step
end subroutine

function area(side)
  integer :: corners
  area = side**2
  return
  entry corners()
  corners = 4
end function

module overlay
  implicit none
  integer :: words(4) = [1, 2, 3, 4], pair(2)
  equivalence (words(3), pair)
contains
  integer function bits(x)
    real, intent(in) :: x
    real :: number
    integer :: same
    equivalence (number, same)
    number = x
    bits = seen()
  contains
    integer function seen()
      seen = same
    end function
  end function
  subroutine first(n, a)
    integer :: n, a(n), m
    a = 1
    return
    entry second(m)
    m = 2
  end subroutine
end module

program storage
  use overlay
  implicit none
  type :: item
    integer :: id
    real :: at(2)
  end type
  real(8) :: table(3)
  integer(1) :: small
  character(4) :: word
  complex :: z
  common /fixed/ small, table, word, z
  real :: head(2), longer(5), area
  common head
  equivalence (head(2), longer)
  character(6) :: text = 'abcdef'
  character(2) :: middle
  equivalence (text(3:4), middle)
  integer :: line(6), shifted(5), i, j, total, grid(3, 3), corners
  equivalence (line(2), shifted)
  integer, volatile :: flag
  type(item) :: items(3), more(2)
  data items/2*item(1, 2.0), item(3, [4.0, 5.0])/, (more(i)%at(2), i=1, 2)/6.0, 7.0/

  if (small /= -3 .or. any(table(2:) /= 1.5d0) .or. word(2:3) /= 'ok' .or. z /= (1, 2)) error stop 1
  longer = 1
  call fill_blank()
  if (any(longer /= [7, 1, 1, 1, 1])) error stop 2
  if (any(pair /= [3, 4]) .or. bits(1.0) /= 1065353216 .or. middle /= 'cd') error stop 3
  line = [1, 2, 3, 4, 5, 6]
  shifted = line(1:5)
  if (any(line /= [1, 1, 2, 3, 4, 5])) error stop 4
  if (any(items%id /= [1, 1, 3]) .or. any(items%at(2) /= [2, 2, 5]) .or. any(more%at(2) /= [6, 7])) error stop 5

  call counter(total)
  call skip(2, *10, *20)
10 error stop 6
20 call skip(0, *10, *10)
  call peek(total)
  call second(i)
  if (total /= 3 .or. i /= 2 .or. area(3.0) /= 9 .or. corners() /= 4) error stop 7

  grid = reshape([(i, i=1, 9)], [3, 3])
  forall (i=1:3)
    forall (j=1:3, i /= j) grid(i, j) = grid(j, i)
    where (grid(i, :) > 7)
      grid(i, :) = 0
    elsewhere
      grid(i, :) = -grid(i, :)
    end where
  end forall
  if (any([grid] /= [-1, -4, -7, -2, -5, 0, -3, -6, 0])) error stop 8

  flag = 0
  !$omp parallel sections num_threads(2)
  flag = 1
  !$omp section
  do while (flag == 0)
  end do
  !$omp end parallel sections
  print '(a)', 'ok'
end program
