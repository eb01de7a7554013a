"""Simulated infant hips with known truth."""
