// The playground's pictures: the network with a small map for each neuron, and the output's map.

class NetworkMap {
  /** @type {Measures | undefined} */
  measures;
  /** @type {HTMLCanvasElement[]} One for each unit. */
  tiles = [];
  /** @type {{ path: SVGElement, title: SVGElement }[]} One for each link. */
  lines = [];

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
    for (const [k, { title, subtitle, units, more }] of columns.entries()) {
      const x = 40 + (k * (width - 80)) / Math.max(1, columns.length - 1);
      const rows = more > 0 ? units.length + 1 : units.length;
      const pitch = Math.min(76, (height - 44) / rows);
      const size = Math.max(10, Math.min(56, pitch - 8));
      const top = 44 + (height - 44 - (rows - 1) * pitch) / 2;
      texts.push(svg("text", { class: "heading", x, y: 16 }, title));
      texts.push(svg("text", { x, y: 33 }, subtitle));
      if (more > 0) texts.push(svg("text", { x, y: top + units.length * pitch }, `${more} more`));
      for (const [i, unit] of units.entries()) places[unit] = { x, y: top + i * pitch, size };
    }
    if (!columns.length) {
      texts.push(
        svg("text", { x: width / 2, y: height / 2 }, "This model has no neurons to draw."),
      );
    }
    this.tiles = places.map(({ x, y, size }, unit) => {
      const tile = html("canvas", { title: names[unit] });
      tile.style.cssText = `left: ${x}px; top: ${y}px; width: ${size}px; height: ${size}px`;
      return tile;
    });
    this.lines = links.map(([from, to]) => {
      const [a, b] = [places[from], places[to]];
      const [left, right] = [a.x + a.size / 2, b.x - b.size / 2];
      const middle = (left + right) / 2;
      const d = `M${left},${a.y}C${middle},${a.y} ${middle},${b.y} ${right},${b.y}`;
      const title = svg("title");
      return { path: svg("path", { d }, title), title };
    });
    const paths = this.lines.map(({ path }) => path);
    find("#network").replaceChildren(svg("svg", {}, paths, texts), ...this.tiles);
    this.paint();
  }

  paint(measures = this.measures) {
    this.measures = measures;
    if (!measures) return;
    const { weights, grads, states, maps } = measures;
    const showsWeights = findSelect("#lines").value === "weights";
    const numbers = showsWeights ? weights : grads;
    const largest = Math.max(showsWeights ? 2 : 1e-300, ...numbers.map(Math.abs));
    this.lines.forEach(({ path, title }, i) => {
      const [, , weightName] = this.setUp.links[i];
      const share = Math.abs(numbers[i]) / largest;
      path.style.stroke = `rgb(${colourOf(numbers[i])})`;
      path.style.strokeWidth = String(0.5 + 5 * share);
      path.style.opacity = String(0.25 + 0.65 * share);
      title.textContent = weightName
        ? `${weightName} = ${weights[i].toPrecision(4)}, grad ${grads[i].toPrecision(4)}`
        : "";
    });
    this.tiles.forEach((tile, i) => {
      setClasses(tile, "tile", states[i]);
      paintGrid(tile, this.setUp, maps[i] ?? [], (percent) => [
        ...colourOf(percent),
        Math.abs(percent) / 110,
      ]);
    });
  }
}

class OutputMap {
  fittedCurve = svg("polyline");

  /** @param {SetUp} setUp @param {(row: number) => void} openRow */
  constructor(setUp, openRow) {
    this.setUp = setUp;
    this.isCurve = setUp.inputs === 1 && !setUp.classes;
    /** @param {DataPoint} point @param {Attributes} attributes */
    const dot = ([, x, y, shade], attributes) => {
      const fill = `rgb(${colourOf(this.isCurve ? 1 : shade, setUp.classes)})`;
      return svg("circle", { cx: 300 * x, cy: 300 - 300 * y, fill, ...attributes });
    };
    const heldOut = setUp.held_out.map((point) => dot(point, { r: 2.6, class: "held-out" }));
    const training = setUp.points.map((point) => {
      const [row] = point;
      return dot(point, { r: 3.8, "data-row": row, onclick: () => openRow(row) });
    });
    findSvg("#output svg").replaceChildren(...heldOut, ...training, this.fittedCurve);
  }

  /** @param {Measures} measures */
  paint({ output }) {
    const { classes } = this.setUp;
    /** @param {number} shade */
    const opacity = (shade) => {
      if (this.isCurve) return 0;
      return classes ? 0.35 : 0.5 * Math.min(1, Math.abs(shade));
    };
    const canvas = checked(find("#output canvas"), HTMLCanvasElement);
    paintGrid(canvas, this.setUp, output, (shade) => [...colourOf(shade, classes), opacity(shade)]);
    const points = output.map((shade, i) => [(300 * i) / (output.length - 1), 150 - 120 * shade]);
    this.fittedCurve.setAttribute("points", this.isCurve ? points.join(" ") : "");
  }
}

/**
 * A data set's picture on its button: two inputs and a class, or one input and a height.
 * @param {number[][]} X
 * @param {number[]} y
 */
function preview(X, y) {
  const dots = X.map((row, i) => {
    const [across, up, shade] = row.length > 1 ? [...row, y[i] - 0.5] : [...row, y[i], 1];
    const fill = `rgb(${colourOf(shade)})`;
    return svg("circle", { cx: 27 + 24 * across, cy: 27 - 24 * up, r: 1.7, fill });
  });
  return svg("svg", { viewBox: "0 0 54 54" }, dots);
}
