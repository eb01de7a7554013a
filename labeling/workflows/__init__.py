"""Sequences that cross apps, and their jobs."""
