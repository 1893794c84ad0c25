"""The OpenMP model: leaf constructs, sharing and mapping, kernel plans."""
