"""check_engine(): find the mistakes in someone's Value class."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from tinygrad_nn.saving.files import FileName
from tinygrad_nn.tools.own_engine.check.examination import examine
from tinygrad_nn.tools.own_engine.check.findings import EngineReport
from tinygrad_nn.tools.own_engine.check.required_ops import required_forms
from tinygrad_nn.tools.own_engine.check.submission import check_file


def check_engine(
    engine: Callable[..., Any] | FileName, *, require: Iterable[str] = ()
) -> EngineReport:
    """Check a class, a function that makes its leaves, or a file's engine.

    The file may be a script or a notebook. The report has a verdict, as gradcheck's
    does, and a finding for each mistake. `require` names ops that must be there, such
    as ["+", "*", "tanh"].

    >>> from tinygrad_nn import Value
    >>> check_engine(Value, require=["+", "tanh"]).verdict
    'pass'
    """
    required = required_forms(require)
    if isinstance(engine, str | os.PathLike):
        return check_file(Path(engine).expanduser(), required)
    if not callable(engine):
        raise TypeError(
            "check_engine takes the class itself, a function that makes a leaf, "
            f"or a file's name, got a {type(engine).__name__} object"
        )
    return examine(engine, required)
