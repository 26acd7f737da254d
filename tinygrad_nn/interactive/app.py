"""What live() and playground() share: a page, and the answers to its requests."""

import math
import threading
from typing import Any

from ..ops import is_real
from ..support.extras import needing
from ..support.formatting import printable, shorten
from ..viz.player import Player, asset, page
from ..viz.player.layout import Json


class App:
    """End a Jupyter cell with it, or call .serve() in a script."""

    files: tuple[str, ...] = ("app.css", "app.js", "chart.js")  # what it adds to the player's page
    title: str

    def __init__(self) -> None:
        self._lock = threading.Lock()

    def serve(self, open_browser: bool = True) -> None:
        """Print the page's address, and answer it until Ctrl-C."""
        from .server import serve

        serve(self.html(), self.answer, open_browser)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        with needing("notebook"):
            from .widget import bundle
        return bundle(self.html(), self.answer, self.recording())

    def __repr__(self) -> str:
        return f"<{self.title}: end a Jupyter cell with it, or call .serve() in a script>"

    def html(self) -> str:
        def joined(ending: str) -> str:
            names = (name for name in self.files if name.endswith(ending))
            return "".join(asset(name, __package__) for name in names)

        return page(self.title, {}, joined("html"), joined("css"), joined("js"), connect="'self'")

    def recording(self) -> Player:
        """What stands in for the page where Python is not running."""
        raise NotImplementedError

    def answer(self, request: Any) -> Json:
        """Run the method on_<do>. Whatever goes wrong becomes a message, and changes nothing."""
        action = isinstance(request, dict) and getattr(self, f"on_{request.get('do')}", None)
        if not action:
            return {"error": "That is not a request that this page makes."}
        with self._lock:
            try:
                reply: Json = action(request)
            except Exception as error:  # the user's function may raise anything
                kind = (
                    ""
                    if isinstance(error, ValueError | ArithmeticError)
                    else f"{type(error).__name__}: "
                )
                return {"error": shorten(printable(f"{kind}{error}"), 400)}
        return reply


def number_in(request: Json, key: str, low: float = -math.inf, high: float = math.inf) -> float:
    found: Any = request.get(key)
    if not is_real(found) or not (low <= found <= high and abs(found) < 1e308):
        limits = f" from {low:g} to {high:g}" if math.isfinite(low) else ""
        raise ValueError(f"{key} must be a number{limits}")
    return float(found)


def choice_in(request: Json, key: str, choices: Any) -> Any:
    if (found := request.get(key)) not in list(choices):
        raise ValueError(f"{key} must be one of {', '.join(map(str, choices))}")
    return found
