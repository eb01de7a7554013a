"""Intake and stored pixels."""
