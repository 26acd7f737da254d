"""How long a learner waits on the site, in headless Chromium.

Give it the site's local address. For the playground's peer, run playground_speed.py
straight afterwards.
"""

import shutil
import sys
import time

from playground_speed import LAYERS, train
from playwright.sync_api import sync_playwright

MEGABITS, LATENCY_MS = 20, 40  # of the connection on a first visit
MOVING = "#phase:has-text('Backward')"


def visit(page, address, what):
    began = time.perf_counter()
    page.goto(address, wait_until="commit")
    page.frame_locator("#home iframe").locator(MOVING).wait_for()
    moving = time.perf_counter() - began
    page.locator("#loading").wait_for(state="hidden")
    ready = time.perf_counter() - began
    print(
        f"{what:28}it moves after {moving:.2f} s, "
        f"and Python is ready after {ready:.1f} s"
    )


def run_examples(page):
    page.click("nav a[href='#code']")
    for title in page.locator("#code [label=Examples] option").all_inner_texts():
        page.select_option("#code .files", label=title)
        page.wait_for_timeout(1500)  # as a learner reads
        began = time.perf_counter()
        page.click("#code .run")
        page.frame_locator("#code iframe").locator(MOVING).wait_for()
        print(f"{title:28}plays {time.perf_counter() - began:.2f} s after Run")
    page.click("#code .stop", force=True)


def train_networks(page):
    page.click("nav a[href='#playground']")
    frame = page.wait_for_selector("#playground iframe").content_frame()
    frame.get_by_text("spiral", exact=True).click()
    for layers in LAYERS:
        frame.fill("[name=layers]", layers)
        frame.press("[name=layers]", "Enter")
        frame.wait_for_selector("#clock b:text-is('step 0')")
        train(frame, layers)
        frame.click("#train")


if __name__ == "__main__":
    [address] = sys.argv[1:]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        # Open another page first, so that the browser's own start is not counted.
        page.goto(f"{address}licences.txt")
        speed = {"downloadThroughput": MEGABITS * 1e6 / 8, "uploadThroughput": -1}
        page.context.new_cdp_session(page).send(
            "Network.emulateNetworkConditions",
            {"offline": False, "latency": LATENCY_MS, **speed},
        )
        visit(page, address, f"First visit, at {MEGABITS} Mbit/s")
        page.evaluate("navigator.serviceWorker.ready")
        visit(page, address, "Next visit")
        run_examples(page)
        train_networks(page)
