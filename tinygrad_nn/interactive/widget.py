"""The page in a notebook: its frame's requests go to Python as the widget's messages."""

from collections.abc import Callable
from typing import Any

import anywidget
import traitlets

from ..viz.player import Player, framed


class Widget(anywidget.AnyWidget):
    _esm = """
    function render({ model, el }) {
      el.append(document.createRange().createContextualFragment(model.get("frame")));
      const frame = el.querySelector("iframe");
      const ask = ({ source, data }) =>
        source === frame.contentWindow && data?.do && model.send(data);
      const reply = (message) => frame.contentWindow?.postMessage(message, "*");
      addEventListener("message", ask);
      model.on("msg:custom", reply);
      return () => (removeEventListener("message", ask), model.off("msg:custom", reply));
    }
    export default { render };
    """
    frame = traitlets.Unicode().tag(sync=True)


def bundle(page: str, answer: Callable[[Any], Any], recording: Player) -> Any:
    """The widget, and a recording for a viewer that has no kernel."""
    widget = Widget(frame=framed(page))
    widget.on_msg(
        lambda _, request, __: widget.send({"tab": request.get("tab"), "reply": answer(request)})
    )
    shown: Any = widget._repr_mimebundle_()
    fallback = {
        "text/html": recording._repr_html_(),
        "text/plain": "Run this cell to bring the page to life.",
    }
    return shown[0] | fallback, shown[1]
