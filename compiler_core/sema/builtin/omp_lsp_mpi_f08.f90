! The types and variables of `mpi_f08`, with MPICH's layout. The rest is in spec/mpi.py.
module omp_lsp_mpi_f08
  use, intrinsic :: mpi, only: mpi_in_place, mpi_bottom, mpi_unweighted, mpi_weights_empty, mpi_errcodes_ignore
  implicit none
  type, bind(c) :: mpi_comm; integer :: mpi_val; end type
  type, bind(c) :: mpi_datatype; integer :: mpi_val; end type
  type, bind(c) :: mpi_errhandler; integer :: mpi_val; end type
  type, bind(c) :: mpi_file; integer :: mpi_val; end type
  type, bind(c) :: mpi_group; integer :: mpi_val; end type
  type, bind(c) :: mpi_info; integer :: mpi_val; end type
  type, bind(c) :: mpi_message; integer :: mpi_val; end type
  type, bind(c) :: mpi_op; integer :: mpi_val; end type
  type, bind(c) :: mpi_request; integer :: mpi_val; end type
  type, bind(c) :: mpi_win; integer :: mpi_val; end type
  type, bind(c) :: mpi_status
    integer :: count_lo, count_hi_and_cancelled, mpi_source, mpi_tag, mpi_error
  end type
  type(mpi_status) :: mpi_status_ignore, mpi_statuses_ignore(1)
end module
