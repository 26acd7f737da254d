"""One number for the size of many, such as a layer's gradients."""

import math
from collections.abc import Sequence


def size_of(numbers: Sequence[float]) -> float:
    """The root mean square."""
    return math.hypot(*(x / math.sqrt(len(numbers)) for x in numbers))
