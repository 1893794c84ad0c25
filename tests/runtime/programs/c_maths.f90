! The C library's maths, which each target has under names of its own.
program c_maths
  use iso_c_binding
  interface
    pure real(c_float) function third_root(x) bind(c, name='cbrtf')
      import
      real(c_float), value :: x
      !$omp declare target
    end
    pure real(c_double) function expm1(x) bind(c)
      import
      real(c_double), value :: x
      !$omp declare target
    end
    pure real(c_double) function ldexp(x, n) bind(c)
      import
      real(c_double), value :: x
      integer(c_int), value :: n
      !$omp declare target
    end
    pure integer(c_int) function ilogbf(x) bind(c)
      import
      real(c_float), value :: x
      !$omp declare target
    end
  end interface
  real(8) :: x(4)
  x = [27d0, 1d-20, 3d0, 40d0]
  !$omp target map(x)
  x = [dble(third_root(real(x(1)))), expm1(x(2))*1d20, ldexp(x(3), 4), dble(ilogbf(real(x(4))))]
  !$omp end target
  if (any(abs(x - [3, 1, 48, 5]) > 1d-6)) error stop
  print '(a)', 'ok'
end
