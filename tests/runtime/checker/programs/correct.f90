! Each part looks like a mistake to a simpler checker.
module parts
  use iso_c_binding
  use omp_lib
  implicit none
  integer, parameter :: n = 24
  type :: padded
    character :: tag
    real(8) :: x
    real, allocatable :: v(:)
  end type
  type :: plain
    character :: tag
    real(8) :: x, unused
  end type
  real :: table(n)
  !$omp declare target(table)
contains
  subroutine smooth(x, y)
    !$omp declare target
    real :: x(*), y, local(3)
    real, allocatable :: heap(:)
    real, parameter :: weights(3) = [1, 2, 1]
    allocate(heap(3))
    call product_of(x, weights, local)
    heap = local
    y = sum(heap)
  end subroutine

  subroutine product_of(x, w, p)
    !$omp declare target
    real, intent(in) :: x(1), w(:)
    real, intent(out) :: p(:)
    integer :: k
    do k = 1, size(p)
      p(k) = x(k)*w(k)
    end do
  end subroutine

  subroutine fill(x)
    !$omp declare target
    real, intent(out) :: x(3)
    x = 1
  end subroutine

  subroutine parallel_code()
    real :: a(n + 2), b(n), row(n), acc, t, grid(2, 3), first(3)
    integer :: i, j, found, per_team(0:63), per_thread(0:63), total, bins(3), last
    a = 1; found = 0; per_team = 0; per_thread = 0; total = 0; bins = 0; first = 2
    !$omp target teams distribute parallel do private(grid) firstprivate(first) lastprivate(last) map(from: b)
    do i = 1, n
      call smooth(a(i), b(i))
      call fill(grid(1, :))
      first(1) = i
      last = i
    end do
    !$omp target teams distribute parallel do map(tofrom: found) reduction(+: bins, total)
    do i = 1, n
      if (b(i) > 0) found = 1
      bins(mod(i, 3) + 1) = bins(mod(i, 3) + 1) + 1
      total = total + 1
    end do
    !$omp target teams distribute num_teams(3)
    do i = 1, n
      per_team(omp_get_team_num()) = per_team(omp_get_team_num()) + 1
    end do
    !$omp target parallel do num_threads(3)
    do i = 1, n
      per_thread(omp_get_thread_num()) = per_thread(omp_get_thread_num()) + 1
    end do
    !$omp target teams distribute private(row, t) map(from: b)
    do j = 1, n
      t = 0
      !$omp parallel do
      do i = 1, n
        row(i) = i*j
      end do
      !$omp parallel do reduction(+: t)
      do i = 1, n
        t = t + row(n + 1 - i)
      end do
      b(j) = t
    end do
    t = 0
    !$omp target parallel num_threads(3) private(acc) map(tofrom: t) map(alloc: row)
    acc = 0
    !$omp do
    do i = 1, n
      row(i) = i
    end do
    !$omp do
    do i = 1, n
      acc = acc + row(n + 1 - i)
    end do
    !$omp critical
    t = t + acc
    !$omp end critical
    !$omp barrier
    !$omp single
    t = 2*t
    !$omp end single
    !$omp end target parallel
    !$omp target teams distribute num_teams(1) map(tofrom: total)
    do i = 1, n
      total = total + 1
    end do
    if (t /= n*(n + 1) .or. total /= 2*n .or. sum(per_team + per_thread) /= 2*n .or. last /= n) error stop 1
  end subroutine

  subroutine data_code()
    real :: a(n), b(n), work(n), x
    type(padded) :: p
    type(plain) :: q, r
    integer :: pass, i
    a = 1; b = 0; work = 0
    !$omp target data map(to: a) map(tofrom: b)
    do pass = 1, 2
      !$omp target update to(a)
      !$omp target teams loop
      do i = 1, n
        a(i) = a(i) + 1
        b(i) = b(i) + a(i)
      end do
    end do
    a = 7
    !$omp target
    a = 7
    table = 2
    !$omp end target
    x = a(3)
    !$omp end target data
    do pass = 1, 2
      !$omp target map(to: work) map(tofrom: b)
      work = work + 1
      x = work(1)
      b = b + x + table
      !$omp end target
    end do
    allocate(p%v(3), source=1.0)
    !$omp target map(tofrom: p) map(from: q)
    p%tag = 'a'; p%x = 2; p%v = p%v + 1
    q%tag = 'b'; q%x = 1
    !$omp end target
    r = q
    !$omp target if(n < 0) map(to: b)
    b(1) = b(1) + 0
    !$omp end target
    if (any(b /= 10) .or. r%x /= 1 .or. p%v(3) /= 2) error stop 2
  end subroutine

  subroutine task_code()
    real :: a(n), b(n), c(n), tickets(1)
    a = 1; tickets = 0
    !$omp target enter data map(to: a, tickets) map(alloc: b, c) nowait depend(out: a)
    !$omp target nowait depend(in: a) depend(out: b)
    b(:n/2) = a(:n/2)
    !$omp atomic
    tickets(1) = tickets(1) + 1
    !$omp end target
    !$omp target nowait depend(in: a) depend(out: c)
    b(n/2 + 1:) = a(n/2 + 1:)
    !$omp atomic
    tickets(1) = tickets(1) + 1
    !$omp end target
    !$omp target exit data map(from: b) map(delete: a, c, tickets) nowait depend(inout: b, c)
    !$omp taskwait depend(in: b)
    if (any(b /= 1)) error stop 3
  end subroutine

  subroutine device_memory()
    real, target :: a(n)
    real, pointer :: on_device(:)
    type(c_ptr) :: memory
    interface
      subroutine clear(x, byte, size) bind(c, name='memset')
        import
        real :: x(*)
        integer(c_int), value :: byte
        integer(c_size_t), value :: size
      end subroutine
    end interface
    a = 3
    memory = omp_target_alloc(int(4*n, c_size_t), 0)
    if (omp_target_memcpy(memory, c_loc(a), int(4*n, c_size_t), 0_c_size_t, 0_c_size_t, 0, 1) /= 0) error stop 4
    !$omp target is_device_ptr(memory) private(on_device) map(from: a)
    call c_f_pointer(memory, on_device, [n])
    a = on_device + 1
    !$omp end target
    call omp_target_free(memory, 0)
    !$omp target data map(from: a)
    !$omp target data use_device_addr(a)
    call clear(a, 0, int(4*n, c_size_t))
    !$omp end target data
    !$omp target
    a = a + 5
    !$omp end target
    !$omp end target data
    if (any(a /= 5)) error stop 5
  end subroutine

  subroutine shared_storage()
    real :: cube(2, 3), flat(6), s
    equivalence (cube, flat)
    cube = 2
    !$omp target map(tofrom: cube, flat) map(from: s)
    cube(2, 2) = 5
    s = flat(4)
    !$omp end target
    if (s /= 5 .or. flat(4) /= 5) error stop 6
  end subroutine
end module

program main
  use parts
  integer :: repeat
  do repeat = 1, 2
    call parallel_code()
    call data_code()
    call task_code()
    call device_memory()
    call shared_storage()
  end do
end program
