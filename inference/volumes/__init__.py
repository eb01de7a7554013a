"""The Volume type and one reader per file format."""

from inference.volumes.batches import Found, find_scans, read_volume
from inference.volumes.volume import Kind, RefusedError, Volume

__all__ = ["Found", "Kind", "RefusedError", "Volume", "find_scans", "read_volume"]
