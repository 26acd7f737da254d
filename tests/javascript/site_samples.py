"""Real messages between the site's page and its Python."""

import json
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.append(str(Path(__file__).resolve().parents[2] / "demos" / "site"))

import backend

WRONG = (
    "from tinygrad_nn import Value\n"
    "class Mine(Value):\n"
    "    def __rsub__(a, b): return a - b"
)
ONE_PASS = "from tinygrad_nn import Value\nValue(1).backward()"
FIRST = backend.live.FIRST_LINKS["playground"]
STRETCH = {"steps": 1, "then": FIRST["settings"]}
REQUESTS = [
    (
        "run",
        {
            "name": "a.py",
            "files": {"a.py": "open('a.txt', 'w').close()"},
            "backward": 1,
        },
    ),
    ("run", {"name": "a.py", "files": {"a.py": "1 / 0"}, "backward": 1}),
    ("run", {"name": "a.py", "files": {"a.py": ONE_PASS}, "backward": "last"}),
    ("check", {"name": "a.py", "files": {"a.py": WRONG}, "require": "+"}),
    ("read", {"name": "a.py", "base64": "eA=="}),
    ("quiz", {"seed": 1, "level": 1}),
    ("start", {"activity": "formula", "link": None, "transport": ""}),
    ("carry", {"activity": "formula", "request": {"do": "ping"}}),
    ("start", {"activity": "playground", "link": FIRST | {"row": 3}, "transport": ""}),
    ("carry", {"activity": "playground", "request": {"do": "ping"}}),
    (
        "start",
        {
            "activity": "playground",
            "link": FIRST | {"stretches": [STRETCH]},
            "transport": "",
        },
    ),
    ("carry", {"activity": "playground", "request": {"do": "ping"}}),
    ("export", {"name": "a.ipynb", "text": "x = 1"}),
    ("record", {"activity": "formula", "row": None}),
]


def samples():
    for action, request in REQUESTS:
        with TemporaryDirectory() as folder, chdir(folder):
            reply = json.loads(
                backend.answer(json.dumps({"do": action} | request), lambda page: None)
            )
        yield f'Exchanges["{action}"]', [request, reply]
