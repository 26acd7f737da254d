"""Drive debugpy by the Debug Adapter Protocol, as VS Code does."""

import itertools
import json
import subprocess
import sys
from contextlib import contextmanager


class Adapter:
    """The few messages that stepping needs."""

    def __init__(self, process):
        self._process = process
        self._numbers = itertools.count(1)
        self._inbox = []
        self._thread = None

    def send(self, command, **arguments):
        message = {"seq": next(self._numbers), "type": "request", "command": command}
        body = json.dumps({**message, "arguments": arguments}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._process.stdin.flush()

    def wait(self, *names):
        """Give the first event or reply that has one of these names."""
        while True:
            for message in self._inbox:
                if message.get("event", message.get("command")) in names:
                    self._inbox.remove(message)
                    return message
            length = int(self._process.stdout.readline().split(b":")[1])
            self._inbox.append(json.loads(self._process.stdout.read(2 + length)))

    def ask(self, command, **arguments):
        self.send(command, **arguments)
        reply = self.wait(command)
        assert reply["success"], reply
        return reply.get("body")

    def launch(self, configuration, file=None, breakpoints=()):
        """Start a program, and give where it first stops."""
        self.ask("initialize", adapterID="debugpy")
        self.send("launch", **configuration, console="internalConsole")
        self.wait("initialized")
        if breakpoints:
            self.set_breakpoints(file, breakpoints)
        self.ask("configurationDone")
        return self._next_stop()

    def set_breakpoints(self, file, breakpoints):
        self.ask("setBreakpoints", source={"path": str(file)}, breakpoints=breakpoints)

    def go(self, command):
        """Step or continue, and give where it stops, or None if the program ends."""
        self.ask(command, threadId=self._thread)
        return self._next_stop()

    def _next_stop(self):
        message = self.wait("stopped", "terminated")
        if message["event"] == "terminated":
            return None
        self._thread = message["body"]["threadId"]
        return self.stack()[0]

    def _frames(self):
        return self.ask("stackTrace", threadId=self._thread)["stackFrames"]

    def stack(self):
        """List each frame's name and line, the innermost first."""
        return [(frame["name"], frame["line"]) for frame in self._frames()]

    def pane(self):
        """Give the local variables, as the Variables pane writes them."""
        scopes = self.ask("scopes", frameId=self._frames()[0]["id"])["scopes"]
        found = self.ask(
            "variables", variablesReference=scopes[0]["variablesReference"]
        )
        return {each["name"]: each["value"] for each in found["variables"]}

    def evaluate(self, expression):
        frame = self._frames()[0]["id"]
        return self.ask("evaluate", expression=expression, frameId=frame)["result"]

    def printed(self):
        outputs = (x["body"] for x in self._inbox if x.get("event") == "output")
        streams = ("stdout", "stderr")
        return "".join(x["output"] for x in outputs if x["category"] in streams)


@contextmanager
def started_adapter():
    command = [sys.executable, "-m", "debugpy.adapter"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **pipes) as process:
        try:
            yield Adapter(process)
        finally:
            process.communicate()  # with its client gone, it ends the program
