"""The errors that any call can answer with, for the OpenAPI schema."""

from typing import Any

_DETAIL = {"type": "object", "properties": {"detail": {"type": "string"}}}
_ERRORS = {
    "400": "The request is faulty. `detail` gives the cause, or each field's name does.",
    "401": "No session or token, or one that has lapsed.",
    "403": "Your role does not allow this.",
    "404": "There is no such record, or it is not yours to see.",
    "409": "The `version` is out of date, or another reader has the case. `code` says which.",
    "415": "The body is of a type that this call does not take.",
    "503": "The disk, the database or the file store is unavailable. Nothing was saved.",
}


def add_errors(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    for path, methods in result["paths"].items():
        for method, operation in methods.items():
            for status, meaning in _ERRORS.items():
                is_versioned = "/cases/" in path or path.endswith("/review/")
                if (status == "409" and not is_versioned) or (status, method) == ("415", "get"):
                    continue
                content = {"application/json": {"schema": _DETAIL}}
                operation["responses"][status] = {"description": meaning, "content": content}
    return result
