"""Project-specific checks that `make lint` runs."""
