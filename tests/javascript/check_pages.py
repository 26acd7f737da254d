"""Lint and type-check each page's scripts, and hold Python's messages to their types.

`npm run check` runs this. It needs Node, so it is not one of pytest's tests.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import app_samples
import player_samples
import playground_samples
import run_samples
import site_samples
import sliders_samples

from tinygrad_nn import Value, live, player, playground
from tinygrad_nn.tools.live.widget import TRANSPORT, Widget

ROOT = Path(__file__).resolve().parents[2]
SITE = ROOT / "demos" / "site"
JOINED = [*(ROOT / "tinygrad_nn").rglob("*.js"), *SITE.glob("frames/*.js")]
SCRIPTS = {path: path.read_text("utf-8") for path in JOINED}
TYPES = sorted((ROOT / "tinygrad_nn").rglob("*.d.ts"))


def scripts_in(page):
    """Read off the page itself, so that there is no second list to keep in step."""
    found = [path for path, text in SCRIPTS.items() if text in page]
    return sorted(found, key=lambda path: page.index(SCRIPTS[path]))


def run(tool, *arguments, stdin=""):
    command = [ROOT / "node_modules/.bin" / tool, *arguments]
    return subprocess.run(
        command, cwd=ROOT, input=stdin, capture_output=True, encoding="utf-8"
    )


def lint(scripts):
    """Joined, so that a name counts as defined, or as used, anywhere on its page."""
    done = run(
        "eslint", "--stdin", "--format=json", stdin="".join(map(SCRIPTS.get, scripts))
    )
    if not done.stdout:
        return [f"eslint failed: {done.stderr}"]
    places = [
        f"{path.relative_to(ROOT)}:{i + 1}"
        for path in scripts
        for i in range(SCRIPTS[path].count("\n"))
    ]
    [report] = json.loads(done.stdout)
    return [
        f"{places[each['line'] - 1]}: {each['message']}" for each in report["messages"]
    ]


def type_check(files, folder, types=TYPES, **options):
    project = folder / "tsconfig.json"
    files = [str(path) for path in (*types, *files)]
    settings = {"extends": str(ROOT / "tsconfig.json"), "include": [], "files": files}
    project.write_text(json.dumps(settings | {"compilerOptions": options}))
    done = run("tsc", "--project", project)
    return [done.stdout + done.stderr] if done.returncode else []


def check_site(folder):
    """Its scripts are modules, and the service worker has globals of its own."""
    linted, types = (
        run("eslint", "demos/site/shell", "demos/site/workers"),
        [SITE / "site.d.ts"],
    )
    scripts = [*SITE.glob("shell/*.js"), SITE / "workers/python.js"]
    modules = {"module": "preserve", "moduleDetection": "force", "skipLibCheck": True}
    offline = [SITE / "workers/offline.js"]
    return [
        *([linted.stdout + linted.stderr] if linted.returncode else []),
        *type_check(scripts, folder, types, **modules),
        *type_check(offline, folder, types, **modules, lib=["es2023", "webworker"]),
        *check_messages(folder, [site_samples], types),
    ]


def check_messages(folder, pages, types):
    """Each is written as a literal, as only there does tsc refuse an unknown field."""
    samples = [sample for page in pages for sample in page.samples()]
    source = "".join(
        f"({json.dumps(data)}) satisfies {name};\n" for name, data in samples
    )
    file = folder / "messages_from_python.ts"
    file.write_text(source)
    # A field that is optional could otherwise be dropped or renamed with no
    # sample to show it.
    declared = "".join(path.read_text("utf-8") for path in types)
    declared = re.sub(r"/\*.*?\*/|//[^\n]*", "", declared, flags=re.DOTALL)
    unseen = [
        name for name in re.findall(r"(\w+)\?:", declared) if f'"{name}":' not in source
    ]
    return type_check([file], folder, types) + [
        f"no sample has the field {x}" for x in unseen
    ]


def checks(folder):
    transport, guest = (
        SCRIPTS[SITE / "frames" / name] for name in ("transport.js", "guest.js")
    )
    pages = {
        "the player": scripts_in(player(Value(1)).html),
        "a training run": scripts_in(run_samples.page()),
        "the sliders": scripts_in(live(lambda x: x, x=1).html()),
        "the playground in a notebook": scripts_in(playground().html(TRANSPORT)),
        "the playground on the site": scripts_in(playground().html(transport) + guest),
        "the notebook's frame": scripts_in(player(Value(1))._repr_html_()),
        "the notebook's widget": scripts_in(Widget._esm),
    }
    for name, scripts in pages.items():
        yield name, lint(scripts) + type_check(scripts, folder)
    unused = set(SCRIPTS).difference(*pages.values())
    yield (
        "every script is on a page",
        [f"{path.relative_to(ROOT)} is not" for path in unused],
    )
    samples = [player_samples, run_samples, app_samples]
    samples += [sliders_samples, playground_samples]
    yield "Python's messages", check_messages(folder, samples, TYPES)
    yield "the site", check_site(folder)


def main():
    has_failed = False
    with tempfile.TemporaryDirectory() as folder:
        for name, faults in checks(Path(folder)):
            print(
                f"{name}: {'FAILED' if faults else 'ok'}", *faults, sep="\n", flush=True
            )
            has_failed |= bool(faults)
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
