"""Tell which errors come from this computer or from us, and so are no mistake."""

from collections.abc import Callable

from tinygrad_nn.tools.formatting import printable, shorten

# Gives the reason why an error is no mistake of the engine's, or "" if it is one.
Excuse = Callable[[BaseException | None], str]


def excuse_for(error: BaseException | None) -> str:
    """Excuse a package that is not installed here, and memory that ran out."""
    if isinstance(error, ImportError):
        return printable(shorten(f"an import fails on this computer: {error}", 200))
    if isinstance(error, MemoryError):
        return "it needs more memory than the check has"
    return ""
