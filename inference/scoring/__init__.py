"""A scan in, a score out: the entry point that the site and the command line share."""

from inference.scoring.analysis import analyse
from inference.scoring.result import Analysis, Method, Result

__all__ = ["Analysis", "Method", "Result", "analyse"]
