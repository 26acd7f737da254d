"""Tell the user's own code from this package's and from other libraries'."""

import os
import sys
import sysconfig
from types import FunctionType

_LIBRARIES = (
    *(sysconfig.get_path(name) + os.sep for name in ("stdlib", "purelib", "platlib")),
    os.path.dirname(os.path.dirname(__file__)) + os.sep,
    "<frozen ",
)


def is_users_file(file: str) -> bool:
    return not file.startswith(_LIBRARIES) and f"{os.sep}site-packages{os.sep}" not in file


def is_users(code: FunctionType | type) -> bool:
    file = getattr(sys.modules.get(code.__module__), "__file__", None) or ""
    return code.__module__ not in sys.builtin_module_names and is_users_file(file)
