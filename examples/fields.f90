! A table of fields, of which only some are copied back for output. `omp-lsp run --check` finds the one that is not.
module table
  implicit none
  type :: field
    character(8) :: name
    logical :: is_output
    real, allocatable :: values(:)
  end type
  type(field) :: fields(2)
contains
  subroutine add(k, name, is_output)
    integer, intent(in) :: k
    character(*), intent(in) :: name
    logical, intent(in) :: is_output
    fields(k)%name = name; fields(k)%is_output = is_output
    allocate (fields(k)%values(1000), source=1.0)
    !$omp target enter data map(to: fields(k)%values)
  end subroutine
  subroutine advance(values)
    real, intent(inout) :: values(:)
    integer :: i
    !$omp target teams loop
    do i = 1, size(values)
      values(i) = 2*values(i)
    end do
  end subroutine
end module

program main
  use table
  implicit none
  integer :: k
  call add(1, 'heat', .true.)
  call add(2, 'salt', .false.)
  do k = 1, size(fields)
    call advance(fields(k)%values)
    !$omp target update from(fields(k)%values) if(fields(k)%is_output)
  end do
  do k = 1, size(fields)
    print '(a, f7.1)', fields(k)%name, sum(fields(k)%values)
  end do
end program
