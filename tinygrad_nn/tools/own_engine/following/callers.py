"""The functions that were running when a node was built.

One may be an op, as def gelu(x) is.
"""

import inspect
from collections import Counter
from dataclasses import dataclass
from types import CellType, CodeType, FrameType, FunctionType
from typing import Any

DEEPEST = 3  # an op may build its node through a helper, or a helper's helper


@dataclass(slots=True)
class Caller:
    code: CodeType
    scope: dict[str, Any]
    variables: dict[str, Any]
    alike: int  # how many nodes with the same number it had built before this one

    def again(self) -> tuple[FunctionType, inspect.BoundArguments]:
        """The function and its arguments. A frame has only the function's code."""
        cells = tuple(
            CellType(self.variables.get(name)) for name in self.code.co_freevars
        )
        function = FunctionType(self.code, self.scope, closure=cells)
        signature = inspect.signature(function)
        arguments = signature.bind_partial()
        arguments.apply_defaults()  # for a deleted *args or **kwargs
        arguments.arguments |= {
            x: self.variables[x] for x in signature.parameters if x in self.variables
        }
        return function, arguments


class Callers:
    def __init__(self) -> None:
        self._built: dict[FrameType, Counter[float]] = {}

    def of(self, number: float, frame: FrameType | None) -> list[Caller]:
        """From `frame` outwards. A comprehension belongs to its function."""
        callers, built = list[Caller](), {}
        while (
            frame
            and frame.f_code.co_flags & inspect.CO_OPTIMIZED
            and len(callers) < DEEPEST
        ):
            if ".0" not in (variables := dict(frame.f_locals)):
                counts = built[frame] = self._built.get(frame, Counter())
                callers.append(
                    Caller(frame.f_code, frame.f_globals, variables, counts[number])
                )
                counts[number] += 1
            frame = frame.f_back
        self._built = built
        return callers
