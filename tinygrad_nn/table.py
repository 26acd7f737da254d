"""Read training data from lists, NumPy or pandas into checked rows of numbers."""

import math
from array import array
from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any

from .functional import as_list
from .ops import Number, as_float


class Table:
    """Rows of equal length, of finite floats."""

    def __init__(self, data: Any, name: str) -> None:
        self.name = name
        self.numbers = array("d")  # row after row
        self.width = 0
        self.all_ints = True
        self._headers = list(getattr(data, "columns", []))
        if hasattr(data, "to_numpy"):  # pandas, by position
            data = data.to_numpy()
        if getattr(getattr(data, "dtype", None), "kind", "") in ("m", "M"):
            raise ValueError(f"{name} holds dates or durations: turn them into numbers first")
        is_matrix = getattr(data, "ndim", 0) > 1  # converted a row at a time, to save memory
        for i, row in enumerate(data if is_matrix else as_list(data, name)):
            self._append(i, row)

    def _append(self, i: int, row: Any) -> None:
        is_number = isinstance(row, str | bytes) or not isinstance(row, Iterable)
        row = [row] if is_number else as_list(row, f"row {i} of {self.name}")
        self.width = self.width or len(row)
        if len(row) != self.width or not row:
            expected = f"row 0 has {self.width}" if i else "one or more are needed"
            raise ValueError(f"row {i} of {self.name} has {len(row)} columns, but {expected}")
        kinds = set(map(type, row))
        self.all_ints &= all(issubclass(kind, Integral) for kind in kinds)
        if kinds != {float} or not math.isfinite(sum(row)):
            row = [self._number(x, i, j) for j, x in enumerate(row)]
        self.numbers.fromlist(row)

    def _number(self, x: Any, i: int, j: int) -> float:
        try:
            if math.isfinite(number := as_float(x)):
                return number
        except (TypeError, ArithmeticError):
            pass
        header = f" ({self._headers[j]!r})" if self._headers else ""
        raise ValueError(
            f"row {i}, column {j}{header} of {self.name} is {x!r:.40}, not a finite number"
        )

    def __len__(self) -> int:
        return len(self.numbers) // (self.width or 1)

    def __getitem__(self, i: int) -> list[Number]:
        return self.numbers[i * self.width : (i + 1) * self.width].tolist()

    def __iter__(self) -> Iterator[list[Number]]:
        return (self[i] for i in range(len(self)))


class Examples:
    """Inputs and their targets. A target of one column is a bare number, and ints stay ints."""

    def __init__(self, X: Any, y: Any, prefix: str = "") -> None:
        self.X, self.y = Table(X, f"{prefix}X"), Table(y, f"{prefix}y")
        if len(self.X) != len(self.y):
            raise ValueError(f"{prefix}X has {len(self.X)} rows, but {prefix}y has {len(self.y)}")
        if not self.X:
            raise ValueError(f"{prefix}X has no rows")

    def __len__(self) -> int:
        return len(self.X)

    def __getitem__(self, i: int) -> tuple[list[Number], Number]:
        target = self.y[i]
        if len(target) > 1:
            return self.X[i], target
        return self.X[i], int(target[0]) if self.y.all_ints else target[0]
