! Atomics on a thread's own memory, for which PTX has no instruction.
module updates
contains
  subroutine change(h, k, v, seen)
    !$omp declare target
    real :: h(*), v, seen
    !$omp atomic
    h(k) = h(k) + v
    !$omp atomic
    h(k) = max(h(k), v)
    !$omp atomic read
    seen = h(k)
  end
end

program own_atomics
  use updates
  use omp_lib
  integer(omp_lock_kind) :: locks(2)
  real, target :: a(1000), own(8), common(8)
  real, pointer :: q(:)
  integer :: counted
  a = [(mod(i, 2) + 1, i = 1, 1000)]
  common = 0
  !$omp target teams distribute parallel do private(own, q, seen, counted) map(tofrom: a, common)
  do i = 1, 1000
    own = 0
    call change(own, mod(i, 8) + 1, 3.0, seen)
    q => own
    if (a(i) > 1) q => common
    call change(q, mod(i, 8) + 1, a(i), seen)
    !$omp atomic write
    counted = 5
    !$omp atomic capture
    counted = counted*2
    a(i) = counted
    !$omp end atomic
    a(i) = a(i) + sum(own)
  end do
  if (any(a(1::2) /= 13) .or. any(a(2::2) /= 14)) error stop 'own'
  if (any(common(2::2) /= 250) .or. any(common(1::2) /= 0)) error stop 'common'

  !$omp target private(locks) map(counted)
  k = nint(a(1)) - 12
  call omp_init_lock(locks(k))
  call omp_set_lock(locks(k))
  call omp_unset_lock(locks(k))
  counted = merge(1, 0, omp_test_lock(locks(k)))
  !$omp end target
  if (counted /= 1) error stop 'lock'
  print '(a)', 'ok'
end
