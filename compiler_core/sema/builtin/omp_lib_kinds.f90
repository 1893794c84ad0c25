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
  integer, parameter :: omp_control_tool_kind = 4, omp_control_tool_result_kind = 4, omp_interop_fr_kind = 4
  integer, parameter :: omp_sched_monotonic = -huge(0) - 1
  integer, parameter :: omp_initial_device = -1, omp_invalid_device = -4
  integer, parameter :: omp_lock_hint_none = 0, omp_lock_hint_uncontended = 1, omp_lock_hint_contended = 2
  integer, parameter :: omp_lock_hint_nonspeculative = 4, omp_lock_hint_speculative = 8
  integer, parameter :: omp_atk_sync_hint = 1, omp_atk_alignment = 2, omp_atk_access = 3
  integer, parameter :: omp_atk_pool_size = 4, omp_atk_fallback = 5, omp_atk_fb_data = 6
  integer, parameter :: omp_atk_pinned = 7, omp_atk_partition = 8, omp_atk_pin_device = 9
  integer, parameter :: omp_atk_preferred_device = 10, omp_atk_device_access = 11
  integer, parameter :: omp_atk_target_access = 12, omp_atk_atomic_scope = 13, omp_atk_part_size = 14
  integer(8), parameter :: omp_atv_default = -1, omp_atv_false = 0, omp_atv_true = 1, omp_atv_contended = 3
  integer(8), parameter :: omp_atv_uncontended = 4, omp_atv_serialized = 5, omp_atv_private = 6
  integer(8), parameter :: omp_atv_device = 7, omp_atv_thread = 8, omp_atv_pteam = 9, omp_atv_cgroup = 10
  integer(8), parameter :: omp_atv_default_mem_fb = 11, omp_atv_null_fb = 12, omp_atv_abort_fb = 13
  integer(8), parameter :: omp_atv_allocator_fb = 14, omp_atv_environment = 15, omp_atv_nearest = 16
  integer(8), parameter :: omp_atv_blocked = 17, omp_atv_interleaved = 18, omp_atv_all = 19
  integer(8), parameter :: omp_atv_single = 20, omp_atv_multiple = 21, omp_atv_memspace = 22
  integer(8), parameter :: omp_atv_sequential = 5
  integer(8), parameter :: omp_null_mem_space = 0, omp_default_mem_space = 99, omp_large_cap_mem_space = 1
  integer(8), parameter :: omp_const_mem_space = 2, omp_high_bw_mem_space = 3, omp_low_lat_mem_space = 4
  integer(8), parameter :: omp_interop_none = 0
  integer, parameter :: omp_ifr_cuda = 1, omp_ifr_cuda_driver = 2, omp_ifr_opencl = 3, omp_ifr_sycl = 4
  integer, parameter :: omp_ifr_hip = 5, omp_ifr_level_zero = 6
  type omp_alloctrait
    integer(omp_alloctrait_key_kind) :: key
    integer(omp_alloctrait_val_kind) :: value
  end type
end module omp_lib_kinds
