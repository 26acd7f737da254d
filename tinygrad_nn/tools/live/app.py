"""What live() and playground() share: a page, and the answers to its requests."""

import math
import threading
import uuid
from typing import Any, NamedTuple

from tinygrad_nn.ops import is_real
from tinygrad_nn.tools.extras import needing
from tinygrad_nn.tools.formatting import printable, shorten
from tinygrad_nn.tools.viz.player import asset, page
from tinygrad_nn.tools.viz.player.layout import Json

SERVER_TRANSPORT = asset("server_transport.js", __package__)


class Snapshot(NamedTuple):
    """What stands in for a live page where Python is not running."""

    what: str  # it is a recording of
    player: Json
    code: str = ""  # that repeats the work


class App:
    """End a Jupyter cell with it, or call .serve() in a script."""

    # What it adds to the player's page, and the package in which each file lies.
    files = {"axes.js": "tinygrad_nn.tools.viz.player"} | dict.fromkeys(
        ["app.css", "notice.js", "app.js", "chart.js"], __package__
    )
    title: str

    def __init__(self) -> None:
        self.key = uuid.uuid4().hex  # by which a notebook knows this page's outputs
        self._lock = threading.Lock()
        self._tabs_up_to_date: set[str] = set()

    def serve(self, open_browser: bool = True, *, port: int = 0) -> None:
        """Print the page's address, and answer it until Ctrl-C.

        Port 0 is any that is free. Once this returns, no request of the page is
        running, and none will.
        """
        from tinygrad_nn.tools.live.server import serve

        if open_browser not in (True, False):
            raise TypeError(
                "open_browser must be True or False: give a port as serve(port=8000)"
            )
        serve(self.html(), self.answer, open_browser, port)

    def _ipython_display_(self) -> None:
        with needing("notebook"):
            from tinygrad_nn.tools.live.widget import display_in_jupyter
        display_in_jupyter(self)

    def _display_(self) -> object:
        """What marimo shows."""
        with needing("notebook"):
            from tinygrad_nn.tools.live.widget import widget_for_marimo
        return widget_for_marimo(self)

    def __repr__(self) -> str:
        return (
            f"<{self.title}: end a Jupyter cell with it, or call .serve() in a script>"
        )

    def html(self, transport: str = SERVER_TRANSPORT) -> str:
        """`transport` is the script that carries the page's requests to answer()."""

        def joined(ending: str) -> str:
            names = (name for name in self.files if name.endswith(ending))
            return "".join(asset(name, self.files[name]) for name in names)

        script = transport + joined("js")
        return page(
            self.title, "{}", joined("html"), joined("css"), script, connect="'self'"
        )

    def recording(self) -> Snapshot:
        raise NotImplementedError

    def answer(self, request: Any) -> Json:
        """Run the method on_<do>.

        Whatever goes wrong becomes a message, and changes nothing.
        """
        action = isinstance(request, dict) and getattr(
            self, f"on_{request.get('do')}", None
        )
        if not action:
            return {"error": "That is not a request that this page makes."}
        with self._lock:
            try:
                reply: Json = action(request)
            except Exception as error:  # the user's function may raise anything
                return {"error": explained(error)}
            if request["do"] not in ("open", "ping"):
                self._tabs_up_to_date.clear()
            self._tabs_up_to_date.add(str(request.get("tab")))
        return reply

    def on_ping(self, request: Json) -> Json:
        """Say whether another view has changed the page since this one last heard."""
        return {"behind": str(request.get("tab")) not in self._tabs_up_to_date}


def explained(error: Exception) -> str:
    kind = (
        ""
        if isinstance(error, ValueError | ArithmeticError)
        else f"{type(error).__name__}: "
    )
    return shorten(printable(f"{kind}{error}"), 400)


def number_in(
    request: Json, key: str, low: float = -math.inf, high: float = math.inf
) -> float:
    found: Any = request.get(key)
    if not is_real(found) or not (low <= found <= high and abs(found) < 1e308):
        limits = f" from {low:,.9g} to {high:,.9g}" if math.isfinite(low) else ""
        raise ValueError(f"{key} must be a number{limits}")
    return float(found)


def choice_in(request: Json, key: str, choices: Any) -> Any:
    if (found := request.get(key)) not in list(choices):
        raise ValueError(f"{key} must be one of {', '.join(map(str, choices))}")
    return found
