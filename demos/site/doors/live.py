"""The package's two live pages. Each starts from what a link holds, and can give a new link."""

from dataclasses import replace
from typing import Any

from tinygrad_nn.cli.editor import Editor
from tinygrad_nn.cli.formula import Formula
from tinygrad_nn.interactive.app import number_in
from tinygrad_nn.interactive.playground import Playground
from tinygrad_nn.interactive.recipe import Given
from tinygrad_nn.interactive.settings import DEFAULTS, Tuning, tuning_in
from tinygrad_nn.viz.player import page
from tinygrad_nn.viz.player.layout import Json

FIRST_LINKS: dict[str, Json] = {
    "formula": {
        "text": "loss = (w*x + b - 3)^2",
        "values": [["w", 0.5], ["b", -1], ["x", 2]],
        "unticked": ["x"],
        "chosen": "w",
        "rate": 0.03,
    },
    "playground": {"settings": DEFAULTS, "stretches": [], "lines": "weights"},
}


class LinkedFormula(Editor):
    def __init__(self, link: Json) -> None:
        super().__init__(link["text"], Formula(link["text"], [], default=1.0), digits=4)
        given = dict(link["values"])
        if given.keys() != set(self.state.names):
            raise ValueError("its numbers are not those of its formula")
        values = {name: number_in(given, name) for name in given}
        self.state = replace(self.state, names=tuple(values), first=values).refitted(values)
        self.unticked = set(link["unticked"]) & set(values)
        self.on_rate(link)
        self.on_choose({"name": link["chosen"]})

    def link(self) -> Json:
        names = self.state.names
        return {
            "text": self.state.formula,
            "values": list(self.state.inputs.items()),
            "unticked": sorted(self.unticked),
            "chosen": self.chosen if self.chosen in names else names[0],
            "rate": self.rate,
        }


class LinkedPlayground(Playground):
    """A link holds no weights. It says how the run was trained, and the page trains it again."""

    def __init__(self, link: Json) -> None:
        super().__init__(Given(None, None, None, None, seed=0), link["settings"])
        self.on_lines(link)
        self._first_link = link
        self.ahead: list[tuple[int, Tuning]] = []  # where each stretch ends, and what follows it
        end, rows = 0, len(self._run.recipe.examples)
        for stretch in link["stretches"]:
            end += int(number_in(stretch, "steps", 1, 1e9))
            self.ahead.append((end, tuning_in(stretch["then"], rows)))
        if self.ahead:
            self._news = f"This run had reached step {end:,}, so it is trained up to there again."

    def answer(self, request: Any) -> Json:
        if self.ahead and request["do"] in ("set", "reset"):  # the user takes over
            self.ahead, self._news = [], ""
        return super().answer(request)

    def on_go(self, request: Json) -> Json:
        if not (self.ahead and request["more"]):
            return super().on_go(request)
        run, (end, tuning) = self._run, self.ahead[0]
        run.go(run.step, min(request["more"], end - run.step))
        if run.step == end:
            run.replay.retune(tuning)
            del self.ahead[0]
        if self.ahead:
            return self._state(request)
        self._news = ""
        return self._state(request) | {"stopped": True}

    def link(self) -> Json:
        if self.ahead:
            return self._first_link
        run = self._run
        stretches = [each for each in run.replay.stretches(run.step) if each.steps]
        return {
            "settings": run.settings() | run.replay.tuning_at(0)._asdict(),
            "stretches": [
                {"steps": steps, "then": run.replay.tuning_at(start + steps)._asdict()}
                for start, steps, _, _ in stretches
            ],
            "lines": self._lines,
        }


_apps: dict[str, LinkedFormula | LinkedPlayground] = {}


def start(door: str, link: Json | None, transport: str) -> Json:
    link = FIRST_LINKS[door] if link is None else link
    try:
        app = _apps[door] = LinkedFormula(link) if door == "formula" else LinkedPlayground(link)
    except (LookupError, TypeError, AttributeError):
        raise ValueError(f"it does not hold what the {door} needs") from None
    return {"page": app.html(transport), "link": app.link(), "play": bool(link.get("stretches"))}


def carry(door: str, request: Json) -> Json:
    return {"reply": _apps[door].answer(request), "link": _apps[door].link()}


def record(door: str) -> Json:
    return {"page": page(_apps[door].title, _apps[door].recording().player)}
