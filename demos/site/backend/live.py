"""The package's two live pages. Each starts from a link, and can give a new one."""

from dataclasses import replace
from itertools import accumulate, pairwise

from tinygrad_nn.tools.cli.formula import Formula
from tinygrad_nn.tools.cli.formula_editor import FormulaEditor
from tinygrad_nn.tools.live.app import number_in
from tinygrad_nn.tools.live.playground.playground import Playground
from tinygrad_nn.tools.live.playground.recipe import Given
from tinygrad_nn.tools.live.playground.settings import DEFAULTS, Tuning, tuning_in
from tinygrad_nn.tools.viz.player import Player
from tinygrad_nn.tools.viz.player.layout import Json

FIRST_LINKS: dict[str, Json] = {
    "formula": {
        "text": "loss = (w*x + b - 3)^2",
        "values": [["w", 0.5], ["b", -1], ["x", 2]],
        "unticked": ["x"],
        "chosen": "w",
        "rate": 0.03,
    },
    "playground": {
        "settings": DEFAULTS,
        "stretches": [],  # the link format's name for segments
        "gaps": [],
        "step": 0,
        "lines": "weights",
    },
}


class LinkedFormula(FormulaEditor):
    def __init__(self, link: Json) -> None:
        super().__init__(link["text"], Formula(link["text"], [], default=1.0), digits=4)
        given = dict(link["values"])
        if given.keys() != set(self.state.names):
            raise ValueError("its numbers are not those of its formula")
        values = {name: number_in(given, name) for name in given}
        self.state = replace(self.state, names=tuple(values), first=values).refitted(
            values
        )
        self.unticked = set(link["unticked"]) & set(values)
        self.on_rate(link)
        self.on_choose({"name": link["chosen"]})

    def link(self) -> Json:
        return {
            "text": self.state.formula,
            "values": list(self.state.inputs.items()),
            "unticked": sorted(self.unticked),
            "chosen": self.plotted,
            "rate": self.rate,
        }


class LinkedPlayground(Playground):
    """A link holds no weights, only how the run was trained. The page retrains it."""

    def __init__(self, link: Json) -> None:
        super().__init__(Given(None, None, None, None, seed=0), link["settings"])
        self.on_lines(link)
        self._first_link = link
        # Where each segment ends, and what follows it.
        self._ahead: list[tuple[int, Tuning]] = []
        end, rows = 0, len(self._run.recipe.examples)
        for segment in link["stretches"]:
            end += int(number_in(segment, "steps", 1, 1e9))
            self._ahead.append((end, tuning_in(segment["then"], rows)))
        # The curve has a point wherever a frame happened to end,
        # so frames must end there again.
        gaps = (int(number_in({"gap": gap}, "gap", 1, end)) for gap in link["gaps"])
        self._plotted = set(accumulate(gaps, initial=0))
        self._run.once_reached = end
        if self._ahead:
            self._news = (
                f"This run had reached step {end:,}. "
                "Playing trains it up to there again."
            )
        self._step_to_show = int(number_in(link, "step", 0, end))
        self._row_to_open = (
            int(number_in(link, "row", 0, rows - 1)) if "row" in link else None
        )

    @property
    def is_catching_up(self) -> bool:
        """A change of settings begins another run, and leaves the link's for Undo."""
        return self._run.replay.furthest < self._run.length

    def on_go(self, request: Json) -> Json:
        if not (self.is_catching_up and request["more"]):
            return super().on_go(request)
        run, (end, tuning) = self._run, self._ahead[0]
        run.curve.points = [
            point for point in run.curve.points if point[0] in self._plotted
        ]
        stop = min([end, *(step for step in self._plotted if step > run.step)])
        run.go(run.step, min(request["more"], stop - run.step))
        if run.step == end:
            run.replay.retune(tuning)
            del self._ahead[0]
        if self._ahead:
            return self._state(request)
        self._news = ""
        run.frame()  # for the curve's last point
        run.go(self._step_to_show, 0)
        return self._state(request) | {"stopped": True}

    def link(self) -> Json:
        if self.is_catching_up:
            return self._first_link
        run = self._run
        segments = [
            each for each in run.replay.segments(run.replay.furthest) if each.steps
        ]
        return {
            "settings": run.settings() | run.replay.tuning_at(0)._asdict(),
            "stretches": [
                {"steps": steps, "then": run.replay.tuning_at(start + steps)._asdict()}
                for start, steps, _, _ in segments
            ],
            "gaps": [
                after[0] - before[0] for before, after in pairwise(run.curve.points)
            ],
            "step": run.step,
            "lines": self._lines,
        }

    def progress(self) -> Json:
        """With the link's run. Its row is given once, when its step is reached."""
        if self._ahead:
            return {"isCatchingUp": self.is_catching_up}
        row, self._row_to_open = self._row_to_open, None
        return {} if row is None else {"rowToOpen": row}


_apps: dict[str, LinkedFormula | LinkedPlayground] = {}


def start(activity: str, link: Json | None, transport: str) -> Json:
    link = FIRST_LINKS[activity] if link is None else link
    try:
        app = _apps[activity] = (
            LinkedFormula(link) if activity == "formula" else LinkedPlayground(link)
        )
    except (LookupError, TypeError, AttributeError):
        raise ValueError(f"it does not hold what the {activity} needs") from None
    return {"page": app.html(transport), "play": bool(link.get("stretches"))}


def carry(activity: str, request: Json) -> Json:
    app = _apps[activity]
    reply = app.answer(request)
    answer = {"reply": reply, "link": app.link()}
    return answer | app.progress() if isinstance(app, LinkedPlayground) else answer


def record(activity: str, row: int | None) -> Json:
    app = _apps[activity]
    if isinstance(app, LinkedPlayground) and row is not None:
        return {"page": Player(app.title, app.on_backward({"row": row})["player"]).html}
    return {"page": Player(app.title, app.recording().player).html}
