"""Rules about how well a kernel uses the device."""
