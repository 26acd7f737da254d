"""Draw the manual's pictures. For the gallery's, run each demo with `--out docs/images`."""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

from tinygrad_nn import Value, draw, draw_network, nn, player

images = Path(__file__).parent / "images"
w, x, b = Value(-3), Value(2), Value(6.88)
y = (w * x + b).tanh()
y.backward()
draw(y, names=locals()).save(images / "graph.svg")
draw_network(nn.MLP(2, [16, 16, 1], seed=0), x=[1, -0.5]).save(images / "network.png")

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 900, "height": 470}, device_scale_factor=1.5)
    page.set_content(player(y, names=locals()).html)
    for _ in range(5):
        page.keyboard.press("ArrowRight")
    page.screenshot(path=images / "player.png")
