"""Whether a learner can see something without scrolling."""

LAPTOP, PHONE = (1280, 720), (360, 640)
SIZES = {"laptop": LAPTOP, "phone": PHONE}

_IS_WHOLLY_ON_TOP = """(element) => {
  const { left, right, top, bottom } = element.getBoundingClientRect();
  const points = [[left + 4, top + 3], [right - 4, bottom - 3]];
  return points.every((point) => element.contains(document.elementFromPoint(...point)));
}"""


def is_in_view(page, selector):
    """Neither off the screen, nor cut off by a box that scrolls, nor covered."""
    return page.locator(selector).evaluate(_IS_WHOLLY_ON_TOP)
