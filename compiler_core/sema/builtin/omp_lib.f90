! Other names that start with omp_ are taken on trust.
module omp_lib
  use omp_lib_kinds
  implicit none
  integer, parameter :: openmp_version = _OPENMP
  interface
    integer function omp_get_active_level() bind(c)
    end
    integer function omp_get_default_device() bind(c)
    end
    integer function omp_get_device_num() bind(c)
    end
    integer function omp_get_initial_device() bind(c)
    end
    integer function omp_get_level() bind(c)
    end
    integer function omp_get_max_active_levels() bind(c)
    end
    integer function omp_get_max_teams() bind(c)
    end
    integer function omp_get_max_threads() bind(c)
    end
    integer function omp_get_num_devices() bind(c)
    end
    integer function omp_get_num_procs() bind(c)
    end
    integer function omp_get_num_teams() bind(c)
    end
    integer function omp_get_num_threads() bind(c)
    end
    integer function omp_get_team_num() bind(c)
    end
    integer function omp_get_teams_thread_limit() bind(c)
    end
    integer function omp_get_thread_limit() bind(c)
    end
    integer function omp_get_thread_num() bind(c)
    end
    integer function omp_get_ancestor_thread_num(level) bind(c)
      integer, value :: level
    end
    integer function omp_get_team_size(level) bind(c)
      integer, value :: level
    end
    logical function omp_get_dynamic() bind(c)
    end
    logical function omp_in_final() bind(c)
    end
    logical function omp_in_parallel() bind(c)
    end
    logical function omp_is_initial_device() bind(c)
    end
    double precision function omp_get_wtick() bind(c)
    end
    double precision function omp_get_wtime() bind(c)
    end
    subroutine omp_set_default_device(device_num) bind(c)
      integer, value :: device_num
    end
    subroutine omp_set_max_active_levels(max_levels) bind(c)
      integer, value :: max_levels
    end
    subroutine omp_set_num_teams(num_teams) bind(c)
      integer, value :: num_teams
    end
    subroutine omp_set_num_threads(num_threads) bind(c)
      integer, value :: num_threads
    end
    subroutine omp_set_teams_thread_limit(thread_limit) bind(c)
      integer, value :: thread_limit
    end
  end interface
end module omp_lib
