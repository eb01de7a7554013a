"""Snapshots, training runs and promotion."""
