"""How a tool listens to the engine, which then needs to know nothing of the tool.

Each hook holds a function to call, or None. It is a ContextVar, so each thread has
its own: a tool sets it with .set(listener), and the engine reads it with .get().
"""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeAlias

Hook: TypeAlias = ContextVar[Callable[[Any], None] | None]

# The listener is given each new Value.
on_new_value: Hook = ContextVar("on_new_value", default=None)

# The listener is given each Value whose .data is about to be read or set.
on_data_use: Hook = ContextVar("on_data_use", default=None)

# The listener is given each Part as it begins.
on_new_part: Hook = ContextVar("on_new_part", default=None)
