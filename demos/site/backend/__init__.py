"""The site's Python. It runs under Pyodide, and hands each request to the package.

code.py      Your code, and Check your engine
files.py     the editor's files, as the package reads them
live.py      the formula and the playground, to and from a link
"""

import json
from collections.abc import Callable
from typing import Any

from tqdm import tqdm

from tinygrad_nn import exercise, player
from tinygrad_nn.tools.live.app import explained, number_in
from tinygrad_nn.tools.viz.player.layout import Json

from . import code, files, live

MOST_SEED = 999_999_999
tqdm.monitor_interval = 0  # or it would warn that it cannot start a thread


def answer(request: str, tell: Callable[[str], None]) -> str:
    """JSON in and JSON out. `tell` takes a page to show before the reply is ready."""
    try:
        return json.dumps(_reply(json.loads(request), tell))
    except Exception as error:  # a link may hold anything
        return json.dumps({"error": explained(error)})


def _reply(request: Any, tell: Callable[[str], None]) -> Json:
    match request["do"]:
        case "run":
            return code.run(request, tell)
        case "check":
            return code.check(request)
        case "read":
            return {"text": files.read(request["name"], request["base64"])}
        case "export":
            return {"text": files.exported(request["text"])}
        case "quiz":
            seed = int(number_in(request, "seed", 0, MOST_SEED))
            return {"page": player(exercise(seed, request["level"]), quiz=True).html}
        case "start":
            return live.start(
                request["activity"], request["link"], request["transport"]
            )
        case "carry":
            return live.carry(request["activity"], request["request"])
        case "record":
            return live.record(request["activity"], request["row"])
    raise ValueError("that is not a request that the site makes")
