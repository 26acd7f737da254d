// A list of Values as a strip of colours, and a list of lists as a grid.

class Strips {
  static WIDTH = 120;
  static HEIGHT = 64;
  static LARGEST_CELL = 15;
  static MOST_GAPS = 32;
  /** @type {CellIndex | undefined} It is outlined. */
  marked;

  /** @param {ArrayData} array @param {CellData[]} cells */
  constructor({ strips }, cells) {
    // A Value that this pass does not use leaves a gap, unless that would crowd out the rest.
    const least = Math.min(...strips.map(([, , first]) => first));
    const left = least < Strips.MOST_GAPS ? 0 : least;
    const keepsRows = strips.every(([, row]) => row !== null && row < Strips.MOST_GAPS);
    this.cells = cells;
    /** @type {(CellIndex | null)[][]} */
    this.rows = [];
    for (const [, row, first, strip] of strips) {
      while (keepsRows && this.rows.length < (row ?? 0)) this.rows.push([]);
      this.rows.push([...Array(first - left).fill(null), ...strip]);
    }
    if (this.rows.length === 1 && this.rows[0].length > 32) this.rows = Strips.wrap(this.rows[0]);
    /** @type {CellIndex[]} */
    this.all = this.rows.flat().filter((cell) => cell !== null);
  }

  /** @param {(CellIndex | null)[]} row */
  static wrap(row) {
    const width = Math.max(16, Math.ceil(Math.sqrt(2 * row.length)));
    const count = Math.ceil(row.length / width);
    return Array.from({ length: count }, (_, i) => row.slice(i * width, (i + 1) * width));
  }

  /**
   * A single Value is written as its number.
   * @param {(cell: CellData) => string} numberOf Empty if it is not known yet.
   * @param {(cell: CellIndex) => void} choose
   */
  draw(numberOf, choose, width = Strips.WIDTH, height = Strips.HEIGHT) {
    if (this.all.length === 1) {
      const text = numberOf(this.cells[this.all[0]]);
      const sign = numberIn(text) < 0 ? "negative" : numberIn(text) > 0 && "positive";
      return html("span", { class: sign, onclick: () => choose(this.all[0]) }, text);
    }
    const columns = this.rows.reduce((most, row) => Math.max(most, row.length), 0);
    const side = Math.min(Strips.LARGEST_CELL, width / columns, height / this.rows.length);
    const size = [side * columns, Math.max(side, 12 / this.rows.length) * this.rows.length];
    const canvas = html("canvas", { "aria-hidden": "true" });
    canvas.style.cssText = `width: ${size[0]}px; height: ${size[1]}px`;
    [canvas.width, canvas.height] = size.map((pixels) => Math.ceil(2 * pixels));
    this.paint(canvas, columns, numberOf);

    /** @param {MouseEvent} event */
    const cellAt = ({ offsetX, offsetY }) =>
      this.rows[Math.floor((offsetY / size[1]) * this.rows.length)]?.[Math.floor(offsetX / side)];
    canvas.addEventListener("click", (event) => {
      const cell = cellAt(event);
      if (typeof cell === "number") choose(cell);
    });
    canvas.addEventListener("mousemove", (event) => {
      const cell = this.cells[cellAt(event) ?? -1];
      canvas.title = cell ? `${cell[0]}: ${numberOf(cell) || "not reached yet"}` : "";
    });
    return canvas;
  }

  /** @param {HTMLCanvasElement} canvas @param {number} columns @param {(cell: CellData) => string} numberOf */
  paint(canvas, columns, numberOf) {
    const pen = canvas.getContext("2d");
    if (!pen) return;
    const sizes = this.all.map((cell) => Math.abs(numberIn(numberOf(this.cells[cell]))));
    const largest = sizes.reduce((a, b) => Math.max(a, b), 0) || 1;
    const [across, down] = [canvas.width / columns, canvas.height / this.rows.length];
    const gap = across >= 10 ? 2 : 0;
    this.rows.forEach((row, i) =>
      row.forEach((cell, j) => {
        const text = cell === null ? "" : numberOf(this.cells[cell]);
        if (!text) return;
        const share = Math.abs(numberIn(text)) / largest;
        const colour = numberIn(text) < 0 ? "213 94 0" : "0 114 178";
        pen.fillStyle = share ? `rgb(${colour} / ${0.1 + 0.9 * share})` : "rgb(128 128 128 / 0.15)";
        pen.fillRect(j * across, i * down, across - gap, down - gap);
        if (cell !== this.marked) return;
        pen.strokeStyle = "#9b5fe4";
        pen.lineWidth = 5;
        pen.strokeRect(j * across + 1, i * down + 1, across - gap - 2, down - gap - 2);
      }),
    );
  }
}
