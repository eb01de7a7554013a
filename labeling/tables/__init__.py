"""Rosters and labels from CSV and xlsx, as people save them."""
