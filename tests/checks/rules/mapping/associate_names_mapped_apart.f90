! Each associate name is mapped for itself.
subroutine s(points, n)
  real :: points(:, :)
  associate (east => points(:, 1), north => points(:, 2))
    !$omp target teams distribute parallel do
    do i = 1, n
      east(i) = -east(i)
      north(i) = -north(i)
    end do
  end associate
end
