module m
  type base
  end type
  type, extends(base) :: sums
    real, pointer :: total(:)
  end type
contains
  subroutine solve(result)
    class(base) :: result
    real :: work(99)
    select type (result)
    type is (sums)
      !$omp target enter data map(alloc: work, result%total)
      !$omp target
      result%total = 1
      !$omp end target
    end select
    select type (result)
    type is (sums)
      !$omp target exit data map(from: result%total) map(delete: work)
    end select
  end subroutine
end module
program p
  use m
  type(sums) :: found
  allocate(found%total(9))
  call solve(found)
  print *, found%total
end program
