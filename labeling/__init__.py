"""The platform: everything that has a database table."""
