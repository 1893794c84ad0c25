! The device memory routines, and the clauses that pass device addresses.
program device_memory
  use omp_lib
  use iso_c_binding
  implicit none
  integer(c_size_t), parameter :: none = 0, bytes = 48
  integer, target :: a(12), b(4, 3)
  integer, allocatable, target :: heap(:)
  integer, pointer :: there(:)
  type(c_ptr) :: memory
  integer :: host, i
  integer(omp_lock_kind) :: lock
  real(8) :: elapsed

  host = omp_get_initial_device()
  if (omp_get_num_devices() /= 1 .or. omp_get_default_device() /= 0 .or. omp_get_device_num() /= host) stop 1
  if (c_associated(omp_target_alloc(2_c_size_t**60, 0))) stop 2

  a = [(i, i=1, 12)]
  memory = omp_target_alloc(bytes, 0)
  if (omp_target_memcpy(memory, c_loc(a), bytes, none, none, 0, host) /= 0) stop 3
  call c_f_pointer(memory, there, [12])
  !$omp target has_device_addr(there)
  there = -there
  !$omp end target
  b = 0
  if (omp_target_memcpy_rect(c_loc(b), memory, 4_c_size_t, 2, [2_8, 2_8], [0_8, 1_8], [1_8, 0_8], &
                             [3_8, 4_8], [4_8, 3_8], host, 0) /= 0) stop 4
  if (any(b(2:3, 1) /= [-4, -5]) .or. any(b(2:3, 2) /= [-7, -8]) .or. sum(b) /= -24) stop 5

  if (omp_target_is_present(c_loc(a), 0) /= 0) stop 6
  if (omp_target_associate_ptr(c_loc(a), memory, bytes, none, 0) /= 0) stop 7
  if (.not. c_associated(omp_get_mapped_ptr(c_loc(a), 0), memory)) stop 8
  !$omp target update from(a(12:12))
  if (a(12) /= -12 .or. a(11) /= 11) stop 9
  if (omp_target_disassociate_ptr(c_loc(a), 0) /= 0) stop 10
  call omp_target_free(memory, 0)

  allocate (heap(3), source=1)
  !$omp target data map(a, heap) use_device_addr(a, heap)
  !$omp target has_device_addr(a, heap)
  a(1) = 40
  heap(3) = 41
  !$omp end target
  !$omp end target data
  if (a(1) /= 40 .or. heap(3) /= 41) stop 11

  a(1) = 0
  !$omp target parallel num_threads(4) map(a, lock) map(from: elapsed)
  !$omp single
  call omp_init_lock(lock)
  elapsed = omp_get_wtime()
  !$omp end single
  call omp_set_lock(lock)
  a(1) = a(1) + 12/omp_get_num_threads()
  call omp_unset_lock(lock)
  !$omp barrier
  !$omp masked
  elapsed = omp_get_wtime() - elapsed
  !$omp end masked
  !$omp end target parallel
  if (a(1) /= 12 .or. elapsed < 0 .or. elapsed > 1d6) stop 13

  call omp_set_default_device(host)
  !$omp target map(to: a)
  a(1) = 0
  !$omp end target
  if (a(1) /= 0) stop 12
  print '(a)', 'ok'
end program
