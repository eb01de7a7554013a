"""File storage in an S3 bucket."""

import io
import secrets
from collections.abc import Iterator
from typing import Any, cast

from botocore.exceptions import ClientError
from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import storages
from storages.backends.s3 import S3Storage
from storages.utils import clean_name

from ddhlab.storage import OwnedStorage
from labeling.jobs.erasure import QUARANTINE_STORAGE
from labeling.workflows.withdrawal_notes import NOTES

READ_AHEAD = 2**20


class BucketStorage(OwnedStorage, S3Storage):  # type: ignore[misc]
    """Fetches only what is read. The base class would download a whole scan for one frame."""

    def delete(self, name: str) -> None:
        """Delete `name` and, in a bucket that keeps versions, every version of it."""
        key = self._normalize_name(clean_name(name))
        try:
            response = self.bucket.Object(key).delete()
        except ClientError as error:
            if error.response["ResponseMetadata"]["HTTPStatusCode"] != 404:
                raise
        else:
            if _is_versioned(response):
                self._delete_versions(key)

    def check_bucket(self) -> None:
        """Raise `ValidationError` if the bucket is public, or keeps undeletable versions."""
        key = self._normalize_name(f"deletion-check-{secrets.token_hex(8)}")
        self.bucket.Object(key).put(Body=b"")
        is_public = self._is_public(key)
        try:
            if _is_versioned(self.bucket.Object(key).delete()):
                self._delete_versions(key)
        except ClientError as error:
            if error.response["ResponseMetadata"]["HTTPStatusCode"] >= 500:
                raise
            raise ValidationError(
                f"The bucket {self.bucket_name} would keep a withdrawn patient's pixels: "
                f"{error.operation_name} gave {error.response['Error']['Code']}. Allow "
                "s3:DeleteObject, s3:ListBucketVersions and s3:DeleteObjectVersion, "
                "and use a bucket without Object Lock."
            ) from error
        if is_public:
            raise ValidationError(
                f"Anyone can read the bucket {self.bucket_name} without credentials. "
                "Make it private."
            )

    def _is_public(self, key: str) -> bool:
        try:
            self.unsigned_connection.meta.client.head_object(Bucket=self.bucket_name, Key=key)
        except ClientError:
            return False
        return True

    def delete_old_versions(self) -> None:
        """Delete the versions that remain of deleted files, in this storage and in quarantine."""
        probe_key = self._normalize_name(f"deletion-check-{secrets.token_hex(8)}")
        if not _is_versioned(self.bucket.Object(probe_key).delete()):
            return
        notes_prefix = self._normalize_name(f"{NOTES}/")
        deleted_keys = {
            marker["Key"]
            for storage in (self, cast(BucketStorage, storages[QUARANTINE_STORAGE]))
            for page in self._list_versions(f"{storage.location}/")
            for marker in page.get("DeleteMarkers", [])
            if marker["IsLatest"] and not marker["Key"].startswith(notes_prefix)
        }
        for key in deleted_keys:
            self._delete_versions(key)

    def _delete_versions(self, key: str) -> None:
        # Delete markers go last, so that a failure does not make the file current again.
        pages = list(self._list_versions(key))
        for kind in ("Versions", "DeleteMarkers"):
            for version in (entry for page in pages for entry in page.get(kind, [])):
                if version["Key"] == key:
                    self.bucket.Object(key).delete(VersionId=version["VersionId"])

    def _list_versions(self, prefix: str) -> Iterator[dict[str, Any]]:
        paginator = self.connection.meta.client.get_paginator("list_object_versions")
        yield from paginator.paginate(Bucket=self.bucket_name, Prefix=prefix)

    def _open(self, name: str, mode: str = "rb") -> File[bytes]:
        stored = super()._open(name, mode).obj
        return File(io.BufferedReader(_Ranges(stored), READ_AHEAD), name)


def _is_versioned(delete_response: dict[str, Any]) -> bool:
    return bool(delete_response.get("DeleteMarker") or delete_response.get("VersionId"))


class _Ranges(io.RawIOBase):
    def __init__(self, stored: Any) -> None:
        self._stored, self._size, self._at = stored, int(stored.content_length), 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = max(0, offset + (0, self._at, self._size)[whence])
        return self._at

    def readall(self) -> bytes:
        return self._fetch(self._size)

    def readinto(self, buffer: Any) -> int:
        content = self._fetch(len(buffer))
        buffer[: len(content)] = content
        return len(content)

    def _fetch(self, most: int) -> bytes:
        start, self._at = self._at, max(self._at, min(self._at + most, self._size))
        if start == self._at:
            return b""
        return bytes(self._stored.get(Range=f"bytes={start}-{self._at - 1}")["Body"].read())
