"""Log lines that hold no patient data.

An exception's message may quote a row or a header, so only its type and its frames are logged.
"""

import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Any


class Scrubbed(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": _message(record),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[1]:
            entry["traceback"] = _frames(record.exc_info[1])
        if self._as_json:
            return json.dumps(entry)
        line = "{time} {level} {logger}: {message}".format(**entry)
        return "\n".join([line, *entry.get("traceback", [])])


def _message(record: logging.LogRecord) -> str:
    if match := getattr(getattr(record, "request", None), "resolver_match", None):
        return (
            f"{getattr(record, 'status_code', '')} at /{match.route}"  # A path may hold a secret.
        )
    if record.name.startswith("celery.app.trace") and isinstance(record.args, dict):
        return f"Task {record.args.get('name')} failed."
    arguments: Any = record.args
    if isinstance(arguments, tuple):
        arguments = tuple(_kind(a) if isinstance(a, BaseException) else a for a in arguments)
    return str(record.msg) % arguments if arguments else str(record.msg)


def _frames(error: BaseException) -> list[str]:
    cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    frames = traceback.extract_tb(error.__traceback__)
    return [
        *(_frames(cause) if cause else []),
        f"Traceback of {_kind(error)}",
        *(f"  {frame.filename}:{frame.lineno} in {frame.name}" for frame in frames),
    ]


def _kind(error: BaseException) -> str:
    reason = f" ({error.strerror})" if isinstance(error, OSError) and error.strerror else ""
    return f"{type(error).__module__}.{type(error).__qualname__}{reason}"
