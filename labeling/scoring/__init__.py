"""Model versions and scores."""
