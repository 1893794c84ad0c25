"""Running built kernels."""
