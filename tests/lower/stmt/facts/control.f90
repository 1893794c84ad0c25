module m
  implicit none
  type setting
    integer :: level = 3
    real, pointer :: data(:) => null()
  end type
contains
  recursive integer function factorial(n) result(product)
    integer, intent(in) :: n
    product = 1
    if (n <= 1) return
    product = n * factorial(n - 1)
  end function

  integer function next_ticket()
    integer :: ticket = 10, table(0:3, 2), i
    type(setting), save :: settings(2)
    data (table(i, 1), i = 0, 3) /2*5, 6, 7/, table(:, 2) /4*-1/
    ticket = ticket + 1
    next_ticket = ticket + table(2, 1) + table(3, 2) + settings(2)%level
  end function

  integer function doubled(n)
    integer, value, optional :: n
    doubled = -1
    if (.not. present(n)) return
    n = 2 * n
    doubled = n
  end function

  subroutine outer(n, total)
    integer :: n, total, work(n)
    work = 1
    n = 0
    call inner()
  contains
    subroutine inner()
      total = sum(work) + n
    end subroutine
  end subroutine

  subroutine test(failed)
    integer :: failed, i, j, n, hits, square, arg
    square(arg) = arg * arg + n
    n = 5
    hits = 0
    do i = n, 1, -2
      hits = hits + i
    end do
    EXPECT(hits == 9 .and. i == -1)
    do i = n, 1
      hits = 0
    end do
    EXPECT(hits == 9 .and. i == 5 .and. square(3) == 14 .and. factorial(n) == 120)
    rows: do i = 1, n
      n = 0
      do j = 1, 9
        if (j > i) cycle rows
        if (i == 4) exit rows
        hits = hits + 1
      end do
    end do rows
    EXPECT(hits == 15 .and. i == 4 .and. j == 1)
    do while (hits > 1)
      hits = hits / 2
      n = n + 1
    end do
    do 10 i = 1, 4
      if (i == 2) goto 10
      n = n + 10
10  continue
20  n = n + 100
    if (n < 300) goto 20
    goto (30, 40), hits + 1
30  n = 0
40  EXPECT(n == 333)
    select case (n)
    case default
      j = 0
    case (:0, 400:)
      j = 1
    case (300:399)
      j = 2
    end select
    found: block
      integer :: n(j)
      n = 7
      hits = sum(n)
      if (hits > 0) exit found
      hits = 0
    end block found
    EXPECT(hits == 14 .and. n == 333)
    block
      integer, allocatable :: list(:)
      list = [1, 2, 3]
      do i = 1, 3
        if (list(i) == 2) exit
      end do
      associate (squares => list**2)
        EXPECT(squares(i) == 4 .and. doubled(i) == 4 .and. i == 2 .and. doubled() == -1)
      end associate
    end block
    i = next_ticket()
    j = next_ticket()
    EXPECT(i == 19 .and. j == 20)
    call outer(j, i)
    EXPECT(i == 20)
  end subroutine
end module
