"""OpenMP constructs and directives, lowered as their plans say."""
