"""Where uploads wait for intake: each in a folder of its own, under a random name."""

import contextlib
import re
import secrets
import shutil
import tempfile
import time
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import FileSystemStorage, Storage, storages

from inference.volumes import RefusedError
from inference.volumes.formats import check_name
from inference.volumes.limits import check_file_size
from labeling.jobs.erasure import QUARANTINE_STORAGE, delete_file
from labeling.jobs.models import PendingFile
from labeling.scans.models import ScanStatus, Upload

STRAY_AFTER_SECONDS = 3600
_HELD_PATTERN = re.compile(r"[0-9a-f]{32}")


def storage() -> Storage:
    return storages[QUARANTINE_STORAGE]


def name_of(held: str) -> str:
    return f"{held}/{held}"


def hold(files: Sequence[File[bytes]], *, folder: str = "") -> str:
    """Several files are held as one zip, because their names order and pair them."""
    names = [PurePath(file.name or "").name for file in files]
    try:
        check_file_size(sum(file.size for file in files))
        check_name(names[0] if len(files) == 1 else "")
    except RefusedError as error:
        raise ValidationError({"file": str(error)}) from error
    if len(set(names)) < len(names):
        raise ValidationError({"file": "Two files have the same name. Send them separately."})
    within = [part for part in re.findall(r"[^/\\]+", folder) if not part.startswith(".")]
    held = secrets.token_hex(16)
    with tempfile.TemporaryFile(dir=settings.QUARANTINE_DIR) as packed:
        if len(files) > 1:
            with zipfile.ZipFile(packed, "w") as archive:
                for name, file in zip(names, files, strict=True):
                    with archive.open("/".join([*within, name]), "w", force_zip64=True) as member:
                        member.writelines(file.chunks(2**20))
        storage().save(name_of(held), files[0] if len(files) == 1 else File(packed))
    return held


@contextlib.contextmanager
def on_this_disk(held: str) -> Iterator[Path]:
    """The upload as a file, in a folder that may also serve as scratch space."""
    path = Path(settings.QUARANTINE_DIR, name_of(held))
    if isinstance(storage(), FileSystemStorage):
        yield path
        return
    path.parent.mkdir(mode=0o700, exist_ok=True)
    try:
        with storage().open(name_of(held)) as stored, path.open("wb") as copy:
            copy.writelines(stored.chunks(2**24))
        yield path
    finally:
        shutil.rmtree(path.parent, ignore_errors=True)


def erase(held: str) -> None:
    if held:
        delete_file(name_of(held), QUARANTINE_STORAGE)


def erase_strays() -> None:
    """Delete the uploads that no row owns, and this host's stale scratch files."""
    delete_local_strays()
    stored = {held for held in storage().listdir("")[0] if _HELD_PATTERN.fullmatch(held)}
    for held in stored - _get_owned_directories():
        erase(held)


def delete_local_strays() -> None:
    """Delete what a killed process left on this host, such as its copy of an upload in a bucket."""
    paths = list(settings.QUARANTINE_DIR.iterdir())
    owned = _get_owned_directories() if paths else set()
    long_ago = time.time() - STRAY_AFTER_SECONDS
    for path in paths:
        with contextlib.suppress(FileNotFoundError):
            # Any other name is the scratch file of a request or an import, which may be in use.
            is_stale = _HELD_PATTERN.fullmatch(path.name) or path.stat().st_mtime < long_ago
            if is_stale and path.name not in owned:
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def _get_owned_directories() -> set[str]:
    # In this order, because a file passes from a pending row to an upload.
    pending = PendingFile.objects.filter(storage=QUARANTINE_STORAGE).values_list("name", flat=True)
    directories = {PurePath(name).parts[0] for name in pending}
    uploads = Upload.objects.filter(scan__status=ScanStatus.PROCESSING)
    return directories | set(uploads.values_list("held", flat=True))
