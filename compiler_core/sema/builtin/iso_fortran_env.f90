module iso_fortran_env
  implicit none
  integer, parameter :: int8 = 1, int16 = 2, int32 = 4, int64 = 8, int128 = 16
  integer, parameter :: real16 = 2, real32 = 4, real64 = 8, real80 = 10, real128 = 16
  integer, parameter :: logical8 = 1, logical16 = 2, logical32 = 4, logical64 = 8
  integer, parameter :: integer_kinds(5) = [1, 2, 4, 8, 16], real_kinds(4) = [4, 8, 10, 16]
  integer, parameter :: logical_kinds(4) = [1, 2, 4, 8], character_kinds(2) = [1, 4]
  integer, parameter :: atomic_int_kind = 8, atomic_logical_kind = 8
  integer, parameter :: error_unit = 0, input_unit = 5, output_unit = 6
  integer, parameter :: iostat_end = -1, iostat_eor = -2, iostat_inquire_internal_unit = 99
  integer, parameter :: character_storage_size = 8, file_storage_size = 8, numeric_storage_size = 32
  integer, parameter :: current_team = -1, initial_team = -2, parent_team = -3
  integer, parameter :: stat_failed_image = 101, stat_locked = 102, stat_locked_other_image = 103
  integer, parameter :: stat_stopped_image = 104, stat_unlocked = 105, stat_unlocked_failed_image = 106
  type event_type
    integer(8), private :: state
  end type
  type lock_type
    integer(8), private :: state
  end type
  type notify_type
    integer(8), private :: state
  end type
  type team_type
    integer(8), private :: state
  end type
  intrinsic :: compiler_options, compiler_version
end module iso_fortran_env
