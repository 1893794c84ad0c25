! OpenMP 6.0's routines, with the interfaces of LLVM's runtime. Other names that start with omp_ are taken on trust.
module omp_lib
  use omp_lib_kinds
  use omp_lib_memory
  implicit none
  integer, parameter :: openmp_version = _OPENMP
  interface
    integer function omp_get_active_level() bind(c); end
    integer function omp_get_default_device() bind(c); end
    integer function omp_get_device_num() bind(c); end
    integer function omp_get_initial_device() bind(c); end
    integer function omp_get_level() bind(c); end
    integer function omp_get_max_active_levels() bind(c); end
    integer function omp_get_max_task_priority() bind(c); end
    integer function omp_get_max_teams() bind(c); end
    integer function omp_get_max_threads() bind(c); end
    integer function omp_get_num_devices() bind(c); end
    integer function omp_get_num_places() bind(c); end
    integer function omp_get_num_procs() bind(c); end
    integer function omp_get_num_teams() bind(c); end
    integer function omp_get_num_threads() bind(c); end
    integer function omp_get_partition_num_places() bind(c); end
    integer function omp_get_place_num() bind(c); end
    integer function omp_get_proc_bind() bind(c); end
    integer function omp_get_supported_active_levels() bind(c); end
    integer function omp_get_team_num() bind(c); end
    integer function omp_get_teams_thread_limit() bind(c); end
    integer function omp_get_thread_limit() bind(c); end
    integer function omp_get_thread_num() bind(c); end
    integer function omp_get_ancestor_thread_num(level) bind(c); integer, value :: level; end
    integer function omp_get_team_size(level) bind(c); integer, value :: level; end
    integer function omp_get_place_num_procs(place_num) bind(c); integer, value :: place_num; end
    integer function omp_get_device_num_teams(device_num) bind(c); integer, value :: device_num; end
    integer function omp_get_device_teams_thread_limit(device_num) bind(c); integer, value :: device_num; end
    integer function omp_get_max_progress_width(device_num) bind(c); integer, value :: device_num; end
    logical function omp_get_cancellation() bind(c); end
    logical function omp_get_dynamic() bind(c); end
    logical function omp_get_nested() bind(c); end
    logical function omp_in_explicit_task() bind(c); end
    logical function omp_in_final() bind(c); end
    logical function omp_in_parallel() bind(c); end
    logical function omp_is_free_agent() bind(c); end
    logical function omp_is_initial_device() bind(c); end
    logical function omp_ancestor_is_free_agent(level) bind(c); integer, value :: level; end
    double precision function omp_get_wtick() bind(c); end
    double precision function omp_get_wtime() bind(c); end
    subroutine omp_set_default_device(device_num) bind(c); integer, value :: device_num; end
    subroutine omp_set_max_active_levels(max_levels) bind(c); integer, value :: max_levels; end
    subroutine omp_set_num_teams(num_teams) bind(c); integer, value :: num_teams; end
    subroutine omp_set_num_threads(num_threads) bind(c); integer, value :: num_threads; end
    subroutine omp_set_teams_thread_limit(thread_limit) bind(c); integer, value :: thread_limit; end
    subroutine omp_set_schedule(kind, chunk_size) bind(c); integer, value :: kind, chunk_size; end
    subroutine omp_set_device_num_teams(num_teams, device_num) bind(c)
      integer, value :: num_teams, device_num
    end
    subroutine omp_set_device_teams_thread_limit(thread_limit, device_num) bind(c)
      integer, value :: thread_limit, device_num
    end
    subroutine omp_set_dynamic(dynamic_threads) bind(c); logical, value :: dynamic_threads; end
    subroutine omp_set_nested(nested) bind(c); logical, value :: nested; end
    subroutine omp_display_env(verbose) bind(c); logical, value :: verbose; end
    subroutine omp_get_schedule(kind, chunk_size) bind(c); integer, intent(out) :: kind, chunk_size; end
    subroutine omp_get_place_proc_ids(place_num, ids) bind(c)
      integer, value :: place_num
      integer, intent(out) :: ids(*)
    end
    subroutine omp_get_partition_place_nums(place_nums) bind(c); integer, intent(out) :: place_nums(*); end
    integer function omp_pause_resource(kind, device_num) bind(c); integer, value :: kind, device_num; end
    integer function omp_pause_resource_all(kind) bind(c); integer, value :: kind; end
    subroutine omp_fulfill_event(event) bind(c); integer(8), value :: event; end
    subroutine omp_init_lock(svar) bind(c); integer(8), intent(out) :: svar; end
    subroutine omp_init_lock_with_hint(svar, hint) bind(c)
      integer(8), intent(out) :: svar
      integer, value :: hint
    end
    subroutine omp_destroy_lock(svar) bind(c); integer(8), intent(inout) :: svar; end
    subroutine omp_set_lock(svar) bind(c); integer(8), intent(inout) :: svar; end
    subroutine omp_unset_lock(svar) bind(c); integer(8), intent(inout) :: svar; end
    logical function omp_test_lock(svar) bind(c); integer(8), intent(inout) :: svar; end
    subroutine omp_init_nest_lock(nvar) bind(c); integer(8), intent(out) :: nvar; end
    subroutine omp_init_nest_lock_with_hint(nvar, hint) bind(c)
      integer(8), intent(out) :: nvar
      integer, value :: hint
    end
    subroutine omp_destroy_nest_lock(nvar) bind(c); integer(8), intent(inout) :: nvar; end
    subroutine omp_set_nest_lock(nvar) bind(c); integer(8), intent(inout) :: nvar; end
    subroutine omp_unset_nest_lock(nvar) bind(c); integer(8), intent(inout) :: nvar; end
    integer function omp_test_nest_lock(nvar) bind(c); integer(8), intent(inout) :: nvar; end
    subroutine omp_set_affinity_format(format); character(*), intent(in) :: format; end
    subroutine omp_display_affinity(format); character(*), intent(in) :: format; end
    integer(8) function omp_get_affinity_format(buffer); character(*), intent(out) :: buffer; end
    integer(8) function omp_capture_affinity(buffer, format)
      character(*), intent(out) :: buffer
      character(*), intent(in) :: format
    end
  end interface
end module omp_lib
