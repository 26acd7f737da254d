// One variable in a row of the listing: its numbers, and its gradient at the step that is reached.

class ArrayView {
  gradient = html("span", { class: "gradient" });
  /** What was last drawn, so that it is drawn again only if it has changed. */
  painted = "";

  /**
   * @param {ArrayIndex} index
   * @param {SizeScale} scale
   * @param {{ isNamed: boolean, factor?: string }} options
   */
  constructor(index, scale, { isNamed, factor }) {
    this.array = arrayOf({ array: index });
    this.scale = scale;
    this.strips = new Strips(this.array);
    const { cells } = this.strips;
    const ask = () => askAboutArray(index);
    const label = cells.length > 1 ? this.array.name || "its results" : cells[0].name;
    const made = html(
      "span",
      { class: "made", role: "button", tabindex: 0, "aria-label": `Ask about ${label}` },
      this.strips.draw({ numberOf: (cell) => cell.value }),
    );
    // A click on a square asks about that square. This is for the keys, and the room beside them.
    made.addEventListener("click", ({ target }) => target === made && ask());
    this.size = html("span", { class: "size", onclick: ask });
    const title = `What comes back by way of the next run, or a skip round it, is ${factor} times that run's gradient`;
    this.factor = html("span", { class: "factor", title }, `×${factor}`);
    this.otherGrad = html("span", { class: "others" }, otherNumber(cells, "grad"));
    this.element = html(
      "span",
      { class: "array" },
      isNamed && this.array.name && html("small", {}, arrayLink(index)),
      [made, this.gradient, this.size, factor && this.factor],
      [html("span", { class: "others" }, otherNumber(cells, "value")), this.otherGrad],
    );
  }

  /** @param {PassStep} reached @param {Cell | undefined} asked */
  paint(reached, asked) {
    const { cells } = this.strips;
    const taken = cells.reduce((sum, cell) => sum + cell.taken(reached), 0);
    const marked = cells.find((cell) => cell === asked);
    const state = `${taken} ${marked?.name}`;
    if (state === this.painted) return;
    this.painted = state;

    /** @type {Look} */
    const look = {
      numberOf: (cell) => cell.gradAt(reached),
      strengthOf: (size) => this.scale.strengthOf(size),
      marked,
    };
    const hasNumbers = cells.some(look.numberOf);
    const isComplete = cells.every((cell) => cell.isComplete(reached));
    this.gradient.replaceChildren(...present([hasNumbers && this.strips.draw(look)]));
    if (isComplete) this.size.replaceChildren(this.scale.drawBar(this.array), this.array.size);
    else this.size.replaceChildren(...present([hasNumbers && html("small", {}, "so far")]));
    // These keep their room, so that no row moves.
    for (const each of [this.factor, this.otherGrad]) each.classList.toggle("awaited", !isComplete);
  }
}

/** A link that asks about an array. @param {ArrayIndex} array */
function arrayLink(array) {
  return link(arrayOf({ array }).name || "its results", () => askAboutArray(array));
}

/** Ask about an array or, if it has only one Value, about that. @param {ArrayIndex} array */
function askAboutArray(array) {
  const cells = cellsOf({ array });
  asking.ask(cells.length > 1 ? { array } : { name: cells[0].name });
}
