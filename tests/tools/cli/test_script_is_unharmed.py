"""A script prints and writes what it would under plain Python."""

import gzip
import pickle
import signal
import subprocess
import sys

import pytest

START = """import atexit, os, pickle, sys, threading, time
from tinygrad_nn import Value, fit, nn
w = Value(3.0)
def step():
    loss = (w - 1) ** 2
    w.grad = 0
    loss.backward()
    w.data -= 0.1 * w.grad
    return loss.data
"""
SCRIPTS = {
    "finally": """
model = nn.MLP(1, [2, 1], seed=0)
try:
    fit(model, [0, 1, 2], [1, 3, 5], epochs=5, seed=0)
finally:
    model.save("model.json")
""",
    "with": """
with open("log.csv", "w") as log:
    for k in range(20):
        log.write(f"{k},{step()}\\n")
""",
    "atexit": """
atexit.register(lambda: open("last.txt", "w").write(repr(w.data)))
atexit.register(lambda: print("goodbye", sys.argv[1:], w.data))
for k in range(20):
    step()
""",
    "a data set that shuffles itself": """
import random
random.seed(0)
class Loader(list):
    def __iter__(self):
        return iter(random.sample(self[:], len(self)))
    def __getitem__(self, index):
        random.random()
        return super().__getitem__(index)
def epoch(rows):
    for x in rows:
        w.data += x
        print(step())
rows = Loader([1.0, 2.0, 3.0])
for k in range(3):
    epoch(rows)
""",
    "a thread that fills a queue": """
from collections import deque
sys.setswitchinterval(1e-5)
rows = deque([[1.0]], maxlen=8)
is_loading = True
def load():
    while is_loading:
        rows.append([1.0])
thread = threading.Thread(target=load)
thread.start()
try:
    for k in range(200):
        y = abs(w * rows[0][0])
    print(step())
finally:
    is_loading = False
""",
    "bare except": """
for k in range(20):
    try:
        step()
    except:
        print("skipped")
print(w.data)
""",
    "files that are never closed": """
def note(text):
    file = open("notes.txt", "a")
    file.write(text)
    return w * 2
log = open("log.txt", "w")
for k in range(5):
    note(str(k)).backward()
    log.write(open("notes.txt").read())
""",
    "a thread that outlives the last line": """
def later():
    time.sleep(0.2)
    open("late.txt", "w").write(repr(step()))
step()
threading.Thread(target=later).start()
""",
    "pickle of its own class": """
class Settings:
    rates = [0.1]
    for rate in rates:
        pass
step()
open("settings.pkl", "wb").write(pickle.dumps(Settings()))
print(sorted(vars(Settings)), [name for name in globals() if name[0] != "_"])
""",
    "a process pool": """
import multiprocessing
def work(k):
    for _ in range(k):
        step()
    return k
if __name__ == "__main__":
    step()
    with multiprocessing.Pool(1) as pool:
        print(pool.map(work, [1, 2]))
""",
    "its own view of itself": '''
def train():
    """Its docstring."""
    for k in range(3):
        step()
    print(sorted(locals()), train.__doc__, os.path.basename(__file__))
train()
sys.exit(0)
print("never")
''',
}
COMMAND = [sys.executable, "-m", "tinygrad_nn"]


def outcome(command, text, folder):
    """Give what a run printed, and the files that it left."""
    folder.mkdir()
    (folder / "model.py").write_text(text)
    out = subprocess.check_output(command, cwd=folder, text=True)
    return out, {x.name: x.read_bytes() for x in folder.iterdir() if x.is_file()}


@pytest.mark.parametrize("case", SCRIPTS)
@pytest.mark.parametrize("which", ["1", "last"])
def test_output_and_files_are_plain_pythons(case, which, tmp_path):
    text = START + SCRIPTS[case]
    plain_out, plain_files = outcome([sys.executable, "model.py"], text, tmp_path / "a")
    command = [*COMMAND, "model.py", "--backward", which]
    out, files = outcome(command, text, tmp_path / "b")
    its_own, heading, _ = out.partition("What each step made")
    assert heading and its_own == plain_out
    assert files == plain_files


LONG = """
try:
    for k in range(10**9):
        step()
        if k == 50:
            print("under way", os.path.exists("a.html"), flush=True)
except KeyboardInterrupt:
    print("interrupted after", "50" if k >= 50 else k)
    raise
"""


def start(text, folder, *options):
    (folder / "model.py").write_text(START + text)
    return subprocess.Popen(
        [*COMMAND, "model.py", *options],
        cwd=folder,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A job in the background starts with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )


@pytest.mark.parametrize(
    "options, is_written, shown",
    [
        (["-o", "a.html"], True, "This is backward pass 1,"),
        ([], False, "This is backward pass 1,"),
        (["--backward", "last"], False, "This is backward pass "),
        (["--backward", "999999999"], False, "This is backward pass "),
    ],
)
def test_ctrl_c_reaches_it_and_what_there_is_is_shown(
    options, is_written, shown, tmp_path
):
    with start(LONG, tmp_path, *options) as process:
        assert process.stdout.readline() == f"under way {is_written}\n"
        process.send_signal(signal.SIGINT)
        out, error = process.communicate()
    assert process.returncode == 130
    assert out.startswith("interrupted after 50\n") and shown in out
    assert "KeyboardInterrupt" in error


def test_a_long_script_is_said_to_be_running(tmp_path):
    with start(LONG, tmp_path, "-o", "a.html") as process:
        notice = process.stderr.readline()
        process.kill()
    assert "model.py has run for" in notice and "backward pass" in notice


def test_stop_ends_it_at_the_pass_as_ctrl_c_would(tmp_path):
    with start(LONG, tmp_path, "--backward", "7", "--stop") as process:
        out, error = process.communicate()
    assert (process.returncode, error) == (0, "")
    assert out.startswith("interrupted after 6\n")
    assert "This is backward pass 7," in out


def test_a_breakpoint_works(tmp_path):
    text = (
        "y = 0\nfor k in range(3):\n    if k == 1: breakpoint()\n    y += w * k\n"
        "y.backward()"
    )
    (tmp_path / "model.py").write_text(START + text)
    typed = "p k + 40\nnext\ncontinue\n"
    command = [*COMMAND, "model.py"]
    out = subprocess.check_output(command, cwd=tmp_path, input=typed, text=True)
    assert "(Pdb) 41" in out and "moves y#3 = 9" in out
    assert "unknown debugging event" not in out and "turn 3" in out


def test_what_is_typed_at_a_prompt_is_no_part_of_the_program(tmp_path):
    text = "breakpoint()\ny = w\nfor x in [1, 2, 3]: y = y * x\ny.backward()"
    (tmp_path / "model.py").write_text(START + text)
    typed = "next\nnext\nnext\np w.data\ncontinue\n"
    command = [*COMMAND, "model.py"]
    out = subprocess.check_output(command, cwd=tmp_path, input=typed, text=True)
    assert "(Pdb) 3.0" in out and "cut" not in out
    out = subprocess.check_output(command, cwd=tmp_path, input="c\n", text=True)
    assert "turn 3" in out


def test_a_file_that_an_error_leaves_open_is_written(tmp_path):
    text = "def main():\n    log = open('log', 'w')\n    log.write('begun')\n"
    text += "    logs = [log]\n    y = w * 2\n    y / 0\nmain()"
    (tmp_path / "model.py").write_text(START + text)
    done = subprocess.run([*COMMAND, "model.py"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 2 and (tmp_path / "log").read_text() == "begun"


def test_a_compressed_file_that_is_left_open_is_whole(tmp_path):
    text = "import gzip\nfrom micrograd.nn import MLP\nmodel = MLP(2, [4, 1])\n"
    text += "log = gzip.open('a.gz', 'wt')\nmodel([1, 2]).backward()\nlog.write('end')"
    outcome([*COMMAND, "model.py"], text, tmp_path / "a")
    assert gzip.decompress((tmp_path / "a" / "a.gz").read_bytes()) == b"end"


def test_a_pickle_holds_none_of_the_scripts_source(run_script, tmp_path):
    run_script(START + "step()\nopen('w.pkl', 'wb').write(pickle.dumps(w))")
    stored = (tmp_path / "w.pkl").read_bytes()
    assert b"model.py" not in stored and b"recording" not in stored
    assert pickle.loads(stored).data == 2.6


def test_an_error_after_the_pass_is_reported_and_the_pass_is_still_shown(run_script):
    status, out, error = run_script(START + "step()\n1 / 0")
    assert status == 2 and "loss = 4" in out and "ZeroDivisionError" in error


def test_a_view_that_fails_does_not_reach_the_script(run_script):
    text = START + "for k in range(3):\n    step()\nprint('the end')"
    status, out, error = run_script(text, "-o", "no/such/folder.html")
    assert status == 2 and out.startswith("the end") and "cannot write" in error
