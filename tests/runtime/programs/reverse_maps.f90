! Reverse offload from many threads, and of data that the host has no copy of, larger than the mailbox.
program reverse_maps
  use omp_lib
  implicit none
  !$omp requires reverse_offload
  integer :: squares(40), big(30000), total, i, own
  integer, allocatable :: heap(:)

  !$omp target teams distribute parallel do map(from: squares) private(own)
  do i = 1, 40
    !$omp target device(ancestor: 1) map(from: own)
    own = merge(i*i, 0, omp_is_initial_device())  ! omp-lsp: ignore[reverse-offload-restriction]
    !$omp end target
    squares(i) = own
  end do
  if (any(squares /= [(i*i, i=1, 40)])) stop 1

  allocate (heap(3), source=1)
  !$omp target private(big) map(from: total)
  big = 1
  heap = 2
  !$omp target device(ancestor: 1) map(tofrom: big)
  big(30000) = sum(big) + sum(heap)  ! `heap` is present, so this is the host's own
  !$omp end target
  total = big(30000) + big(1)
  !$omp end target
  if (total /= 30004 .or. any(heap /= 2)) stop 2
  print '(a)', 'ok'
end program
