"""Accuracy and speed, measured. `make evaluate` and `make bench` run these."""
