"""Each installation's own secret key."""

import contextlib
import os
import secrets
import tempfile
from pathlib import Path


def stored_secret_key(path: Path) -> str:
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            # Linking fails if another process won the race, so all of them read one whole key.
            with contextlib.suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text()


def replace_key(path: Path, key: str) -> None:
    with path.open("w") as file:
        file.write(key)
        file.flush()
        os.fsync(file.fileno())
