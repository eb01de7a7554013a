"""The one way to run background work."""
