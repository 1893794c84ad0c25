! Neither unit has a name, and the main program comes second.
block data
  common /c/ n
  data n /5/
end
common /c/ n
!$omp target map(tofrom: n)
n = n + 1
!$omp end target
if (n /= 6) stop 1
print '(a)', 'ok'
end
