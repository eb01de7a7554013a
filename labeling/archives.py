"""Zips with a SHA256SUMS, as data sets and backups are."""

import hashlib
import time
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from django.core.exceptions import ValidationError

SUMS = "SHA256SUMS"

type Add = Callable[..., None]


@contextmanager
def writing(out: IO[bytes]) -> Iterator[Add]:
    """Gives ``add(name, chunks, deflate=False)``."""
    sums: dict[str, str] = {}

    def add(name: str, chunks: Iterable[bytes], *, deflate: bool = False) -> None:
        entry, summed = zipfile.ZipInfo(name, time.localtime()[:6]), hashlib.sha256()
        entry.compress_type = zipfile.ZIP_DEFLATED if deflate else zipfile.ZIP_STORED
        with archive.open(entry, "w", force_zip64=True) as member:
            for chunk in chunks:
                summed.update(chunk)
                member.write(chunk)
        sums[name] = summed.hexdigest()

    with zipfile.ZipFile(out, "w") as archive:
        yield add
        archive.writestr(SUMS, "".join(f"{digest}  {name}\n" for name, digest in sums.items()))


@contextmanager
def verified(path: Path, holding: str, what: str) -> Iterator[zipfile.ZipFile]:
    """Open the zip once every file in it matches its checksum. It must hold ``holding``."""
    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile as error:
        raise ValidationError(f"This is not {what}, or it is cut short.") from error
    with archive:
        if not {SUMS, holding} <= set(archive.namelist()):
            raise ValidationError(f"This is not {what}: it lacks {holding} or {SUMS}.")
        name = SUMS
        try:
            sums = dict(
                line.split("  ", 1)[::-1] for line in archive.read(SUMS).decode().splitlines()
            )
            for name in {*sums, *archive.namelist()} - {SUMS}:
                if not name.endswith("/"):
                    _check(archive, name, sums[name])
        except (KeyError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise ValidationError(f"{name} is missing, damaged or changed in {what}.") from error
        yield archive


def _check(archive: zipfile.ZipFile, name: str, digest: str) -> None:
    path = PurePosixPath(name)
    with archive.open(name) as member:
        found = hashlib.file_digest(member, "sha256").hexdigest()  # type: ignore[call-overload]
    if found != digest or path.is_absolute() or ".." in path.parts:
        raise ValueError(name)
