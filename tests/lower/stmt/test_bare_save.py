from tests.runtime.running import Ran, run


def test_it_holds_for_undeclared_variables_but_not_in_a_contained_procedure(tmp_path):
    source = """
        recursive subroutine count(first)
          logical first
          save
          if (first) k = 0
          k = k + 1
          if (k == 3) print '(2i2)', k, depth(2)
        contains
          recursive integer function depth(n) result(r)
            own = n
            if (n > 0) r = depth(n - 1)
            r = own
          end
        end
        call count(.true.)
        call count(.false.)
        call count(.false.)
        end
    """
    assert run(tmp_path, source) == Ran(0, " 3 2\n")
