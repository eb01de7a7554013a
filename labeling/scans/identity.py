"""Keyed hashes, which stand in for patient IDs and file names. Neither is ever stored."""

import unicodedata
from pathlib import PurePosixPath

from django.conf import settings
from django.utils.crypto import salted_hmac

from labeling.studies.models import Study


def pseudonym(study: Study, patient_id: str) -> str:
    return f"PX-{_hash(study, 'patient', patient_id)[:12].upper()}" if patient_id else ""


def table_keys(study: Study, name: str) -> list[str]:
    """The key of a path in a table, then those that match a file known by only its ending."""
    parts = _path(name).parts
    endings = ("/".join(parts[start:]) for start in range(1, len(parts)))
    return [_key(study, "file", "/".join(parts)), *(_key(study, "ending", one) for one in endings)]


def file_keys(study: Study, name: str, *, with_folder: bool = True) -> list[str]:
    """The keys of every way that a table may name this file, the most exact first.

    These are its path from any folder on, with or without its extension, then its folder's,
    then any longer path that ends in the whole of it. Case and the kind of slash do not matter.
    """
    path = _path(name)
    bare = path.name.removesuffix(".gz").rpartition(".")[0] or path.name
    spellings = [path.parts, (*path.parts[:-1], bare), path.parts[:-1] * with_folder]
    names = ("/".join(parts[start:]) for parts in spellings for start in range(len(parts)))
    keys = [_key(study, "file", name) for name in dict.fromkeys(names) if name]
    return [*keys, _key(study, "ending", path.as_posix())] if keys else []


def _key(study: Study, purpose: str, name: str) -> str:
    return _hash(study, purpose, unicodedata.normalize("NFC", name).casefold())[:32]


def _path(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/").lstrip("/"))


def _hash(study: Study, purpose: str, text: str) -> str:
    value = text.encode(errors="surrogatepass")
    return salted_hmac(
        f"{purpose} {study.pk}", value, settings.PSEUDONYM_KEY, algorithm="sha256"
    ).hexdigest()
