"""Finding the scans in a file, a folder or a zip."""

import re
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path, PurePosixPath

from inference.volumes import limits
from inference.volumes.detached import companion_of
from inference.volumes.formats import FORMATS, decoding, identify, read_file
from inference.volumes.volume import NoScanError, RefusedError, Volume

_NUMBERED = re.compile(r"(.*?)(\d+)(\D*)")


@dataclass(frozen=True)
class Found:
    """One scan, not yet decoded. Its files last only until the search ends."""

    name: str
    """Its path within what was searched. It may name a patient: show it, never store it."""
    read: Callable[[], Volume]
    patient_id: str = ""


def read_volume(path: Path) -> Volume:
    """Decode the one scan at ``path``. Raises ``RefusedError`` with the cause."""
    with find_scans(path) as found:
        check_one_patient(found)
        if len(found) > 1:
            raise RefusedError(
                f"This holds {len(found)} scans. Give each by itself, or import them."
            )
        return found[0].read()


def check_one_patient(found: list[Found]) -> None:
    patients = {one.patient_id for one in found} - {""}
    if len(patients) > 1:
        raise RefusedError(
            f"This holds the files of {len(patients)} patients. Give one patient's ultrasound."
        )


@contextmanager
def find_scans(
    path: Path, *, scratch: Path | None = None, apart: Callable[[str], bool] = lambda name: False
) -> Iterator[list[Found]]:
    """Every scan at ``path``, in order of name; at least one, though reading it may refuse.

    Zips are unpacked under ``scratch``. Files for whose names ``apart`` is true join no series.
    """
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        search = _Search(Path(folder), apart)
        if path.is_dir():
            found = search.folder(path, "", zipped=False)
        elif (kind := identify(path)) == "zip":
            found = search.archive(path, "")
        else:
            found = [Found(path.name, partial(read_file, path, kind))]
        if not found:
            raise NoScanError("This holds no scan in a format that ddhlab reads.")
        yield sorted(found, key=lambda one: _natural(one.name))


@dataclass(frozen=True)
class _Search:
    scratch: Path
    apart: Callable[[str], bool]

    def archive(self, path: Path, prefix: str) -> list[Found]:
        target = Path(tempfile.mkdtemp(dir=self.scratch))
        with decoding("zip"), zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            # zipfile never reads past a member's stated size, so these sums bound the work.
            limits.check_archive(len(members), sum(member.file_size for member in members))
            for member in members:
                name = PurePosixPath(member.filename.replace("\\", "/"))
                if name.is_absolute() or ".." in name.parts:
                    raise RefusedError("A path in the zip leads outside it.")
                if member.flag_bits & 1:
                    raise RefusedError("The zip has a password. Unpack it, and give its files.")
                member.filename = member.filename.replace("\\", "/")
            archive.extractall(target, members)
        return self.folder(target, prefix, zipped=True)

    def folder(self, root: Path, prefix: str, *, zipped: bool) -> list[Found]:
        found: list[Found] = []
        series: dict[Hashable, list[tuple[Path, Found]]] = defaultdict(list)
        paths = [
            path
            for path in sorted(root.rglob("*"), key=lambda path: _natural(path.as_posix()))
            if path.is_file()
            and not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(root).parts)
        ]
        companions = {companion_of(path) for path in paths}
        for path in (path for path in paths if path.resolve() not in companions):
            name = prefix + path.relative_to(root).as_posix()
            try:
                kind = identify(path)
                if kind == "zip":
                    found += self._inner_archive(path, name, zipped=zipped)
                    continue
                key, patient_id = _series_of(path, kind)
            except NoScanError:
                continue
            except RefusedError as error:
                found.append(Found(name, partial(_raise, error)))
                continue
            one = Found(name, partial(read_file, path, kind), patient_id)
            series[path if key is None or self.apart(name) else (kind, key)].append((path, one))
        for key, members in series.items():
            first = members[0][1]
            if isinstance(key, tuple) and len(members) > 1:
                first = replace(
                    first, read=partial(_read_series, [path for path, _ in members], key[0])
                )
            found.append(first)
        return found

    def _inner_archive(self, path: Path, name: str, *, zipped: bool) -> list[Found]:
        if path.suffix.lower() in (".xlsx", ".docx", ".pptx", ".ods", ".odt"):
            return []
        if zipped:
            raise RefusedError("A zip inside a zip is not opened. Unpack the outer one.")
        return self.archive(path, f"{name}/")


def _series_of(path: Path, kind: str) -> tuple[Hashable, str]:
    """What single frames of one scan have in common, if this may be one, and whose it is."""
    with decoding(FORMATS[kind]):
        if kind == "dicom":
            return import_module("inference.volumes.dicom").series_of(path)
        numbered = _NUMBERED.fullmatch(path.stem)
        if (
            kind == "picture"
            and numbered
            and import_module("inference.volumes.picture").is_single(path)
        ):
            return (path.parent, numbered[1], numbered[3], path.suffix.lower()), ""
    return None, ""


def _read_series(paths: list[Path], kind: str) -> Volume:
    with decoding(FORMATS[kind]):
        return import_module(f"inference.volumes.{kind}").read_series(paths)


def _raise(error: RefusedError) -> Volume:
    raise error


def _natural(name: str) -> list[tuple[int, str]]:
    """Sorts 2 before 10."""
    return [
        (int(part), "") if part.isdecimal() else (-1, part.casefold())
        for part in re.split(r"(\d+)", name)
    ]
