// The playground's network, with a small map for each unit.

class NetworkMap {
  /** @type {Measures | undefined} */
  measures;
  /** @type {HTMLCanvasElement[]} One for each unit. */
  tiles = [];
  /** @type {SVGElement[]} One for each link. */
  lines = [];
  /** @type {number[]} Of each column, from the left. */
  columnPlaces = [];

  /** @param {SetUp} setUp */
  constructor(setUp) {
    this.setUp = setUp;
    this.arrange();
  }

  arrange() {
    const { columns, names, links } = this.setUp;
    const { width, height } = find("#network").getBoundingClientRect();
    if (!width) return; // it is hidden
    /** @type {{ x: number, y: number, size: number }[]} */
    const places = [];
    const texts = [];
    const longest = Math.max(0, ...(columns[0]?.units ?? []).map((unit) => names[unit].length));
    const letters = Math.min(longest, 22, Math.floor(width / 26)); // of an input's name
    const [left, right] = [38 + 6.5 * letters, width - 30];
    const apart = (right - left) / Math.max(1, columns.length - 1);
    const headroom = apart < 100 ? 50 : 38;
    this.columnPlaces = columns.map((_, k) => left + k * apart);
    for (const [k, column] of columns.entries()) {
      const { units, more } = column;
      const x = this.columnPlaces[k];
      const rows = more > 0 ? units.length + 1 : units.length;
      const pitch = Math.min(76, (height - headroom) / rows);
      const size = Math.max(8, Math.min(56, 0.85 * pitch, 0.55 * apart));
      const top = headroom + (height - headroom - (rows - 1) * pitch) / 2;
      if (k > 0 || apart >= 40) texts.push(...columnHeading(column, x, apart));
      if (more > 0)
        texts.push(axisText(x, top + units.length * pitch + 4, "middle", `${more} more`));
      for (const [i, unit] of units.entries()) {
        const y = top + i * pitch;
        places[unit] = { x, y, size };
        if (k > 0) continue;
        const name = names[unit];
        const label = name.length > letters ? `${name.slice(0, letters - 1)}…` : name;
        texts.push(axisText(x - size / 2 - 5, y + 4, "end", label));
      }
    }
    if (!columns.length) {
      texts.push(axisText(width / 2, height / 2, "middle", "This model has no neurons to draw."));
    }
    this.tiles = places.map(({ x, y, size }, unit) => {
      const tile = html("canvas", { class: "tile", title: names[unit] });
      tile.style.cssText = `left: ${x}px; top: ${y}px; width: ${size}px; height: ${size}px`;
      return tile;
    });
    this.lines = links.map(([from, to], i) => {
      const [a, b] = [places[from], places[to]];
      const [left, right] = [a.x + a.size / 2, b.x - b.size / 2];
      const middle = (left + right) / 2;
      const d = `M${left},${a.y}C${middle},${a.y} ${middle},${b.y} ${right},${b.y}`;
      const title = svg("title");
      return svg("path", { d, onpointermove: () => setText(title, this.describe(i)) }, title);
    });
    find("#network").replaceChildren(svg("svg", {}, this.lines, texts), ...this.tiles);
    this.paint();
  }

  /** @param {number} link */
  describe(link) {
    const [, , weightName] = this.setUp.links[link];
    if (!weightName || !this.measures) return "";
    const { weights, grads } = this.measures;
    const grad = grads.length ? `, grad ${grads[link].toPrecision(4)}` : "";
    return `${weightName} = ${weights[link].toPrecision(4)}${grad}`;
  }

  paint(measures = this.measures) {
    this.measures = measures;
    if (!measures) return;
    const { weights, grads, states, maps, layer_grads } = measures;
    const showsWeights = findSelect("#lines").value === "weights";
    const numbers = showsWeights ? weights : grads;
    const largest = Math.max(showsWeights ? 2 : 1e-300, ...numbers.map(Math.abs));
    const thickest = this.lines.length > 300 ? 2 : 5;
    this.lines.forEach((path, i) => {
      const number = numbers[i] ?? 0;
      // In 50 steps, so that most lines stay as they are: restyling hundreds takes many frames.
      const share = Math.round((50 * Math.abs(number)) / largest) / 50;
      setAttribute(path, "stroke", `rgb(${colourOf(number)})`);
      setAttribute(path, "stroke-width", String(0.5 + thickest * share));
      setAttribute(path, "stroke-opacity", String(0.25 + 0.65 * share));
    });
    this.tiles.forEach((tile, i) => {
      setClasses(tile, "tile", states[i]);
      paintGrid(tile, this.setUp, maps[i], (percent) => [
        ...colourOf(percent),
        Math.abs(percent) / 110,
      ]);
    });
    showLayerGradients(layer_grads, this.setUp.columns, this.columnPlaces);
  }
}

/**
 * Where columns are close, "8 tanh" takes two lines, and where they are closer still, only the 8.
 * @param {ColumnData} column
 * @param {number} x
 * @param {number} apart
 */
function columnHeading({ title, subtitle }, x, apart) {
  const [count, ...activation] = subtitle.split(" ");
  const split = apart < 50 ? [count] : [count, activation.join(" ")];
  const lines = apart < 100 ? split : [subtitle];
  return [
    svg("text", { class: "heading", x, y: 14 }, title),
    ...lines.map((line, i) => axisText(x, 29 + 13 * i, "middle", line)),
  ];
}
