"""How quickly the pages answer, in headless Chromium through the real server."""

import random
import shutil
import threading
import time
import tracemalloc
from statistics import median

from playwright.sync_api import sync_playwright

from tinygrad_nn import datasets, live, losses, nn, player, playground, predict
from tinygrad_nn.tools.live.server import Server

# Milliseconds from an event until the frame after the page's answer to it.
TIMES = """async ([selector, kind, watched, count]) => {
  const [target, times] = [document.querySelector(selector), []];
  const options = { subtree: true, childList: true, characterData: true };
  for (let i = 0; i < count; i++) {
    const changed = new Promise((done) =>
      new MutationObserver(done).observe(document.querySelector(watched), options));
    const start = performance.now();
    if (kind === "input") target.value = Math.sin(i + 1);
    if (kind === "change") target.value = 1e-6 * (i + 1);
    target.dispatchEvent(new Event(kind));
    await changed;
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    times.push(performance.now() - start);
  }
  return times;
}"""


def report(what, page, *arguments):
    times = sorted(page.evaluate(TIMES, arguments))
    print(
        f"{what}: median {median(times):.0f} ms, "
        f"90% within {times[len(times) * 9 // 10]:.0f} ms"
    )


def main(page):
    def visit(app):
        server = Server(app.html(), app.answer)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page.goto(server.address)
        page.wait_for_selector(".node, .tile")

    rng = random.Random(0)
    for nin, *widths in (2, 16, 16, 1), (64, 32, 10):
        output = nn.MLP(nin, widths, seed=0)([rng.random() for _ in range(nin)])
        loss = (losses.cross_entropy if widths[-1] > 1 else losses.squared_error)(
            output, 1
        )
        start, html = time.perf_counter(), player(loss).html
        print(
            f"{nin}-{widths}: {time.perf_counter() - start:.2f} s, "
            f"{len(html.encode()) / 1e6:.2f} MB"
        )
        page.set_content(html)
        for key in (
            "b",
            "ArrowRight",
            "ArrowRight",
            "ArrowRight",
            "ArrowDown",
            "ArrowDown",
        ):
            page.keyboard.press(key)
        report("  a step", page, "#next", "click", "#count", 200)
        page.goto("about:blank")

    model = nn.MLP(2, [16, 16, 1], seed=0)
    for name, fn in (
        ("a formula", lambda w, x: (w * x + 1).tanh()),
        ("2-16-16-1", lambda w, x: model([w, x])),
    ):
        visit(live(fn, w=1, x=2))
        report(
            f"a slider, for {name}",
            page,
            ".input-row [type=range]",
            "input",
            "#nudge",
            60,
        )

    visit(playground())
    (X, y), start = datasets.make("moons"), time.perf_counter()
    page.click("#train")
    page.wait_for_function(
        "() => parseFloat(find('#losses').textContent.slice(14)) < 0.02"
    )
    seconds, code = time.perf_counter() - start, page.text_content("#code")
    report("a setting during training", page, "[name=l2]", "change", "#marks", 30)
    page.goto("about:blank")
    exec(code, scope := {})
    right = sum(
        (z > 0) == t for z, t in zip(predict(scope["model"], X), y, strict=True)
    )
    print(f"moons: {right} of {len(y)} right after {seconds:.1f} s")


def memory():
    app, step = playground(layers="2", batch_size=1), 0
    tracemalloc.start()
    for goal in 1000, 10_000, 100_000:
        while step < goal:
            step = app.answer({"do": "go", "more": goal - step})["step"]
        print(
            f"after {step:,} steps: {tracemalloc.get_traced_memory()[0] / 1e6:.2f} MB"
        )


if __name__ == "__main__":
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        main(browser.new_page(viewport={"width": 1280, "height": 800}))
    memory()
