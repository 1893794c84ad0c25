subroutine s(a, n, total)
  real :: a(0:n + 1)
  associate (t => total)
    !$omp target teams distribute parallel do reduction(+: t)
    do i = 1, n
      associate (k => i + 1, m => i)
        a(k) = 2*a(k) + m
        associate (cell => a(k))
          cell = cell + 1
          t = t + cell
        end associate
      end associate
    end do
  end associate
end
