"""What the editor says about kernels."""
