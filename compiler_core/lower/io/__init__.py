"""Statements and intrinsics that become calls of the services in `spec/services.py`."""
