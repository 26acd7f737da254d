"""Real messages that both live pages share."""

from tinygrad_nn import live
from tinygrad_nn.tools.live.widget import addressed


def conversation(page, app, *requests):
    for request in [{"do": "open"}, *requests]:
        reply = app.answer(request)
        assert "error" not in reply, (request, reply)
        yield f"{page}Request", request
        yield f"{page}Reply", reply


def samples():
    app = live(lambda w, x: (w * x).tanh(), w=1, x=2)
    yield "PlayerData", app.recording().player | {"finished": True}
    yield "Failure", app.answer({"do": "set", "name": "no such input"})
    yield "Pong", app.answer({"do": "ping"})
    for number, do in enumerate(["open", "reset", "ping"]):
        request = {"do": do, "tab": 0.5, "number": number}
        yield "WidgetMessage", addressed(app.answer(request), request)
