"""Open the user's frames of an error, in whichever debugger breakpoint() starts.

Each debugger has its own way to do that, and would begin in the library that raised
the error. Stand-ins serve them all, and can leave the libraries out.
"""

import traceback
from functools import partial

from tinygrad_nn.tools.debugger.stand_ins import Runner, StandIn, Step, Stop, Variables
from tinygrad_nn.tools.recording.user_code import is_users_file


def post_mortem(error: BaseException, runner: Runner) -> None:
    """Stop in the last of the user's lines that the error came through, if any."""
    outermost: list[Step] = []
    steps = outermost
    stops = []
    for frame, line in traceback.walk_tb(error.__traceback__):
        code = frame.f_code
        if is_users_file(code.co_filename) and line:
            stop = Stop(line, partial(Variables, dict(frame.f_locals), {}))
            steps.append(StandIn(code.co_name, code, dict(frame.f_globals), [stop]))
            steps = stop.steps
            stops.append(stop)
    if stops:
        stops[-1].before_breaking = lambda: None
        runner.run(outermost, depth=len(stops))
