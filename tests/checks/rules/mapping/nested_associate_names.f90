program p
  real :: points(9, 3)
  points = 1
  associate (whole => points)
    associate (east => whole(:, 1), north => whole(:, 2))
      !$omp target data map(to: east) map(from: north)
      !$omp target teams loop
      do i = 1, 9
        north(i) = east(i)
      end do
      !$omp end target data
    end associate
  end associate
  print *, points
end
