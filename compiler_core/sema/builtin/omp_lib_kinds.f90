! With the values of LLVM's runtime. Other names that start with omp_ are taken on trust.
module omp_lib_kinds
  implicit none
  integer, parameter :: omp_integer_kind = 4, omp_logical_kind = 4, omp_real_kind = 4
  integer, parameter :: omp_lock_kind = 8, omp_nest_lock_kind = 8, omp_depend_kind = 8
  integer, parameter :: omp_event_handle_kind = 8, omp_interop_kind = 8
  integer, parameter :: omp_allocator_handle_kind = 8, omp_memspace_handle_kind = 8
  integer, parameter :: omp_alloctrait_key_kind = 4, omp_alloctrait_val_kind = 8
  integer, parameter :: omp_sched_kind = 4, omp_proc_bind_kind = 4, omp_pause_resource_kind = 4
  integer, parameter :: omp_sync_hint_kind = 4, omp_lock_hint_kind = 4
  integer, parameter :: omp_sched_static = 1, omp_sched_dynamic = 2, omp_sched_guided = 3, omp_sched_auto = 4
  integer, parameter :: omp_proc_bind_false = 0, omp_proc_bind_true = 1, omp_proc_bind_master = 2
  integer, parameter :: omp_proc_bind_primary = 2, omp_proc_bind_close = 3, omp_proc_bind_spread = 4
  integer, parameter :: omp_sync_hint_none = 0, omp_sync_hint_uncontended = 1, omp_sync_hint_contended = 2
  integer, parameter :: omp_sync_hint_nonspeculative = 4, omp_sync_hint_speculative = 8
  integer, parameter :: omp_pause_soft = 1, omp_pause_hard = 2
  integer(8), parameter :: omp_null_allocator = 0, omp_default_mem_alloc = 1, omp_large_cap_mem_alloc = 2
  integer(8), parameter :: omp_const_mem_alloc = 3, omp_high_bw_mem_alloc = 4, omp_low_lat_mem_alloc = 5
  integer(8), parameter :: omp_cgroup_mem_alloc = 6, omp_pteam_mem_alloc = 7, omp_thread_mem_alloc = 8
  type omp_alloctrait
    integer(omp_alloctrait_key_kind) :: key
    integer(omp_alloctrait_val_kind) :: value
  end type
end module omp_lib_kinds
