"""Classifying errors of the database, the disk and S3 as transient or permanent."""

import errno
import sqlite3
import sys
from http import HTTPStatus

from django.db import DataError, Error, IntegrityError, OperationalError

_TRANSIENT_ERRNOS = {errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EIO, errno.ESTALE}
_TRANSIENT_SQLITE_CODES = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
}
_SQLITE_PRIMARY_CODE_MASK = 0xFF
_TRANSIENT_SQLSTATE_PREFIXES = (
    "08",  # connection_exception
    "25006",  # read_only_sql_transaction, during a failover
    "40001",  # serialization_failure
    "40P01",  # deadlock_detected
    "53",  # insufficient_resources
    "55P03",  # lock_not_available
    "57P",  # The server is stopping or starting.
    "58030",  # io_error
)
_TRANSIENT_HTTP_STATUSES = {
    HTTPStatus.REQUEST_TIMEOUT,
    HTTPStatus.TOO_MANY_REQUESTS,
    HTTPStatus.INTERNAL_SERVER_ERROR,
    HTTPStatus.BAD_GATEWAY,
    HTTPStatus.SERVICE_UNAVAILABLE,
    HTTPStatus.GATEWAY_TIMEOUT,
    HTTPStatus.INSUFFICIENT_STORAGE,
}
# These come with a 4xx status.
_TRANSIENT_S3_CODES = {"OperationAborted", "QuotaExceeded", "RequestTimeout"}


def outage(error: BaseException) -> str | None:
    """Return a message for users if `error` is transient, so that a retry can succeed."""
    if isinstance(error, Error) and _is_transient_database_error(error):
        return "The database is unavailable or full."
    if isinstance(error, OSError) and error.errno in _TRANSIENT_ERRNOS:
        return "The server's disk is full or failing."
    if _is_transient_s3_error(error):
        return "The file store is unavailable or full."
    return None


def describe_permanent_error(error: BaseException) -> str | None:
    """Return a message for users if `error` lasts until an administrator repairs the site.

    Such an error says nothing about the job's input. The message holds error codes only, since
    an exception's text can quote patient data.
    """
    if outage(error):
        return None
    if isinstance(error, Error) and not isinstance(error, DataError | IntegrityError):
        cause = error.__cause__
        code = getattr(cause, "sqlstate", None) or getattr(cause, "sqlite_errorname", None)
        return f"The database rejected a query ({code or type(error).__name__})."
    if isinstance(error, PermissionError):
        return "The server has no permission to access its data directory."
    # django-storages converts a 404, which a wrong bucket name also causes, to FileNotFoundError.
    s3_error = error.__context__ if isinstance(error, FileNotFoundError) else error
    if s3 := sys.modules.get("botocore.exceptions"):
        if isinstance(s3_error, s3.ClientError):
            code = s3_error.response.get("Error", {}).get("Code")
            return f"The file store rejected a request (error {code})."
        if isinstance(s3_error, s3.BotoCoreError):
            return f"The file store is misconfigured ({type(s3_error).__name__})."
    return None


def _is_transient_database_error(error: Error) -> bool:
    cause = error.__cause__
    if isinstance(cause, sqlite3.Error):
        code = getattr(cause, "sqlite_errorcode", sqlite3.SQLITE_ERROR)
        return code & _SQLITE_PRIMARY_CODE_MASK in _TRANSIENT_SQLITE_CODES
    if sqlstate := getattr(cause, "sqlstate", None):
        return str(sqlstate).startswith(_TRANSIENT_SQLSTATE_PREFIXES)
    # psycopg reports a lost or refused connection without a SQLSTATE.
    return isinstance(error, OperationalError)


def _is_transient_s3_error(error: BaseException) -> bool:
    # Only a site that stores in S3 has loaded botocore.
    s3 = sys.modules.get("botocore.exceptions")
    if s3 is None:
        return False
    if isinstance(error, s3.ClientError):
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode")
        code = error.response.get("Error", {}).get("Code")
        return status in _TRANSIENT_HTTP_STATUSES or code in _TRANSIENT_S3_CODES
    if isinstance(error, s3.SSLError):
        return "CERTIFICATE_VERIFY_FAILED" not in str(error)
    return isinstance(error, s3.ConnectionError | s3.HTTPClientError | s3.IncompleteReadError)
