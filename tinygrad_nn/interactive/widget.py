"""The page in a notebook: its frame's requests go to Python as the widget's messages."""

from collections.abc import Callable
from typing import Any

import anywidget
import traitlets

from ..viz.player import Player, asset, framed


class Widget(anywidget.AnyWidget):
    _esm = asset("widget.js", __package__)
    frame = traitlets.Unicode().tag(sync=True)


def addressed(reply: Any, request: Any) -> dict[str, Any]:
    """Every view of a widget hears each message, so a reply names the one that asked."""
    return {"tab": request.get("tab"), "reply": reply}


def bundle(page: str, answer: Callable[[Any], Any], recording: Player) -> Any:
    """The widget, and a recording for a viewer that has no kernel."""
    widget = Widget(frame=framed(page))
    widget.on_msg(lambda _, request, __: widget.send(addressed(answer(request), request)))
    shown: Any = widget._repr_mimebundle_()
    fallback = {
        "text/html": recording._repr_html_(),
        "text/plain": "Run this cell to bring the page to life.",
    }
    return shown[0] | fallback, shown[1]
