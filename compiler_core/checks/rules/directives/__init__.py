"""Rules for OpenMP's restrictions on directives."""
