"""The one way in which the package writes a file."""

import errno
import os
import stat
from pathlib import Path

FileName = str | os.PathLike[str]


def write_file(name: FileName, content: bytes) -> None:
    """Write all of `content` or, after a failure such as a full disk, leave the old file whole."""
    path = Path(os.path.expanduser(name))
    try:
        if (
            path.exists() and not path.is_file()
        ):  # such as /dev/stdout, which cannot be replaced
            path.write_bytes(content)
        else:
            _replace(Path(os.path.realpath(path)), content)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error


def _replace(path: Path, content: bytes) -> None:
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
    # A rename asks only for the folder's permission, so ask for the file's here.
    if mode is not None and not (mode & 0o222 and os.access(path, os.W_OK)):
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
