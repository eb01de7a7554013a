"""The data file that a .mhd or .nhdr header names."""

import contextlib
import re
from pathlib import Path

from inference.volumes.volume import RefusedError

_NAMED = re.compile(rb"^(?:ElementDataFile\s*=|data ?file:)\s*(.+?)\s*$", re.MULTILINE)


def data_file(header: Path, name: str) -> Path:
    """It must lie in the header's folder or beneath it."""
    path = (header.parent / name.replace("\\", "/")).resolve()
    if not path.is_relative_to(header.parent.resolve()):
        raise RefusedError("The header's data file lies outside its folder. Put the two together.")
    if not path.is_file():
        raise RefusedError(
            "The header's data file is missing. Give both files together, or a zip of them. "
            "A header that lists several data files is not read."
        )
    return path


def companion_of(path: Path) -> Path | None:
    """The file that belongs to this one, if this is a header, so that it is not read by itself."""
    if path.suffix.lower() in (".mhd", ".nhdr"):
        with contextlib.suppress(RefusedError, OSError, ValueError), path.open("rb") as file:
            if named := _NAMED.search(file.read(2**24)):
                return data_file(path, named[1].decode())
    return None
