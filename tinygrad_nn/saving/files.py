"""The one way in which the package writes a file."""

import errno
import os
import stat
from pathlib import Path

FileName = str | os.PathLike[str]

_WRITE_PERMISSIONS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def write_file(name: FileName, content: bytes) -> None:
    """Write all of `content`. A failure, such as a full disk, leaves the old file."""
    path = Path(os.path.expanduser(name))
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(content)  # a device or a pipe cannot be replaced
        else:
            _replace(Path(os.path.realpath(path)), content)
    except OSError as error:  # name the user's file, and not the draft
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error


def _replace(path: Path, content: bytes) -> None:
    """Write a draft beside `path`, and then rename it, which cannot stop halfway."""
    mode = None
    if path.exists():
        mode = stat.S_IMODE(path.stat().st_mode)
        # A rename asks only for the folder's permission, so ask for the file's here.
        if not (mode & _WRITE_PERMISSIONS and os.access(path, os.W_OK)):
            raise PermissionError(errno.EACCES, "The file is read-only")
    draft = path.with_name(f".{os.urandom(16).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if mode is not None:
            draft.chmod(mode)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
