"""Repeatability, agreement and classification statistics."""
