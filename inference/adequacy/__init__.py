"""Whether a scan is adequate, why not, and which of its frames are diagnostic."""
