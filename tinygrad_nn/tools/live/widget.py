"""The page in a notebook: its frame's requests go to Python as the widget's messages.

A notebook does not save a widget. So a second output holds a recording, which is made
again after each change, and shows wherever the live page gets no answer.
"""

import html
import time
from string import Template
from typing import Any

import anywidget
import traitlets
from IPython.display import publish_display_data

from tinygrad_nn.tools.live.app import App, explained
from tinygrad_nn.tools.viz.player import MARIMO_HEIGHT, Player, asset, framed, iframe

TRANSPORT = asset("widget_transport.js", __package__)


class Widget(anywidget.AnyWidget):
    _esm = asset("widget.js", __package__)
    frame = traitlets.Unicode().tag(sync=True)
    key = traitlets.Unicode().tag(sync=True)  # of its recording, if it has one


def display_in_jupyter(app: App) -> None:
    shown: Any = _widget(app, framed(app.html(TRANSPORT)), app.key)._repr_mimebundle_()
    data = shown[0] | {"text/html": "", "text/plain": repr(app)}
    publish_display_data(data, shown[1])  # type: ignore[no-untyped-call]
    _publish_recording(app, update=False)


def widget_for_marimo(app: App) -> Widget:
    """With no recording, since marimo's notebooks hold no outputs."""
    return _widget(app, iframe(app.html(TRANSPORT), MARIMO_HEIGHT), key="")


def _widget(app: App, frame: str, key: str) -> Widget:
    def on_message(widget: Widget, request: Any, buffers: Any) -> None:
        if request.get("do") == "keep":
            widget.send({"recording": _publish_recording(app, update=True)})
        else:
            widget.send(addressed(app.answer(request), request))

    widget = Widget(frame=frame, key=key)
    widget.on_msg(on_message)
    return widget


def addressed(reply: Any, request: Any) -> dict[str, Any]:
    """Every view of a widget hears each message, so a reply says which one asked."""
    return {"tab": request.get("tab"), "number": request.get("number"), "reply": reply}


def _publish_recording(app: App, update: bool) -> str:
    try:
        what, data, code = app.recording()
        shown = framed(Player(app.title, data | {"finished": True}).html)
    except Exception as error:  # the user's function may raise anything
        what, code = "the page", ""
        shown = f"<p>Nothing could be recorded: {html.escape(explained(error))}</p>"
    if code:
        shown += f"<p>Python that repeats this run:</p><pre>{html.escape(code)}</pre>"
    recording = Template(asset("recording.html", __package__)).substitute(
        key=app.key, what=what, time=time.strftime("%Y-%m-%d %H:%M %Z"), shown=shown
    )
    publish_display_data(  # type: ignore[no-untyped-call]
        {"text/html": recording},
        {"tinygrad_nn": app.key},
        transient={"display_id": app.key},
        update=update,
    )
    return recording
