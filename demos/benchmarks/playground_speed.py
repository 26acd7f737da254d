"""How many rows a second the playground trains on the spiral, in headless Chromium.

It uses only the command and the page, so it measures any checkout that it is run from.
"""

import shutil
import subprocess
import sys

from playwright.sync_api import sync_playwright

BATCH = 10
SERVE = (
    "import tinygrad_nn; tinygrad_nn.playground(data='spiral', "
    "layers={!r}).serve(False)"
)
# Steps and frames in a second, as the page's clock shows them, once the page is up to
# speed.
RATES = """async (seconds) => {
  const clock = document.querySelector("#clock");
  const step = () => parseInt(clock.querySelector("b").textContent.replace(/\\D/g, ""));
  const wait = (seconds) => new Promise((done) => setTimeout(done, 1000 * seconds));
  await wait(2);
  const [first, start, shown] = [step(), performance.now(), new Set()];
  const look = () => shown.add(step()) && requestAnimationFrame(look);
  look();
  await wait(seconds);
  const took = (performance.now() - start) / 1000;
  return [(step() - first) / took, (shown.size - 1) / took];
}"""


LAYERS = "8", "8,8", "8,8,8,8"


def train(page, layers):
    page.wait_for_selector(".tile")
    page.click("#train")
    steps, frames = page.evaluate(RATES, 5)
    print(
        f"hidden layers {layers:8}{BATCH * steps:8,.0f} rows "
        f"and {frames:.0f} frames a second"
    )


def measure(page, layers):
    command = [sys.executable, "-c", SERVE.format(layers)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            page.goto(server.stdout.readline().split()[1])
            train(page, layers)
            page.goto("about:blank")
        finally:
            server.terminate()


if __name__ == "__main__":
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        for layers in LAYERS:
            measure(page, layers)
