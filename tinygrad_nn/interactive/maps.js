// The playground's pictures: the network with a small map for each neuron, and the output's map.

class Maps {
  static [-1] = [230, 120, 30];
  static [1] = [20, 130, 200];
  static CLASSES = [
    Maps[-1],
    Maps[1],
    [0, 158, 115],
    [204, 121, 167],
    [200, 180, 40],
    [120, 90, 200],
    [120, 120, 120],
  ];

  static colour(shade, isClass) {
    return isClass ? Maps.CLASSES[shade % Maps.CLASSES.length] : Maps[shade < 0 ? -1 : 1];
  }

  static preview(X, y) {
    const dot = ([a, b = y], target) =>
      svg("circle", {
        cx: 27 + 24 * a,
        cy: 27 - 24 * b,
        r: 1.7,
        fill: `rgb(${Maps.colour(target - 0.5)})`,
      });
    return svg(
      "svg",
      { viewBox: "0 0 54 54" },
      X.map((row, i) => (row.length > 1 ? dot(row, y[i]) : dot([row[0], y[i]], 1))),
    );
  }

  constructor(openRow) {
    this.openRow = openRow;
    new ResizeObserver(() => this.arrange()).observe(find("#network"));
    find("#lines").addEventListener("change", () => this.paint());
  }

  setUp(fixed) {
    Object.assign(this, fixed, { reply: null });
    const dot =
      (isHeldOut) =>
      ([row, x, y, shade]) => {
        const fill = `rgb(${Maps.colour(this.inputs === 1 && !this.classes ? 1 : shade, this.classes)})`;
        const role = isHeldOut
          ? { class: "held-out" }
          : { "data-row": row, onclick: () => this.openRow(row) };
        return svg("circle", {
          cx: 300 * x,
          cy: 300 - 300 * y,
          r: isHeldOut ? 2.6 : 3.8,
          fill,
          ...role,
        });
      };
    this.fit = svg("polyline");
    find("#output svg").replaceChildren(
      ...this.held_out.map(dot(true)),
      ...this.points.map(dot(false)),
      this.fit,
    );
    this.arrange();
  }

  arrange() {
    const { width, height } = find("#network").getBoundingClientRect();
    if (!this.columns || !width) return;
    const [places, texts] = [[], []];
    this.tiles = [];
    this.columns.forEach(({ title, subtitle, units, more }, k) => {
      const x = 40 + (k * (width - 80)) / Math.max(1, this.columns.length - 1);
      const pitch = Math.min(76, (height - 44) / (units.length + (more > 0)));
      const size = Math.max(10, Math.min(56, pitch - 8));
      const top = 44 + (height - 44 - (units.length - !more) * pitch) / 2;
      texts.push(
        svg("text", { class: "heading", x, y: 16 }, title),
        svg("text", { x, y: 33 }, subtitle),
      );
      if (more) texts.push(svg("text", { x, y: top + units.length * pitch }, `${more} more`));
      units.forEach((unit, i) => {
        places[unit] = { x, y: top + i * pitch, size };
        this.tiles[unit] = html("canvas", { title: this.names[unit] });
        Object.assign(this.tiles[unit].style, {
          left: `${x}px`,
          top: `${places[unit].y}px`,
          width: `${size}px`,
          height: `${size}px`,
        });
      });
    });
    this.paths = this.links.map(([from, to]) => {
      const [a, b] = [places[from], places[to]];
      const [left, right] = [a.x + a.size / 2, b.x - b.size / 2];
      return svg(
        "path",
        {
          d: `M${left},${a.y}C${(left + right) / 2},${a.y} ${(left + right) / 2},${b.y} ${right},${b.y}`,
        },
        svg("title"),
      );
    });
    if (!this.columns.length)
      texts.push(
        svg("text", { x: width / 2, y: height / 2 }, "This model has no neurons to draw."),
      );
    find("#network").replaceChildren(svg("svg", {}, this.paths, texts), ...this.tiles);
    this.paint();
  }

  // One pixel for each point of Python's grid. The browser smooths between them.
  shade(canvas, shades, strength, isClass) {
    const width = this.inputs === 2 ? this.side : shades.length;
    if (!shades.length) return;
    const image = new ImageData(width, shades.length / width);
    shades.forEach((shade, i) =>
      image.data.set(
        [...Maps.colour(shade, isClass), 255 * (isClass ? 0.35 : strength(Math.abs(shade)))],
        4 * i,
      ),
    );
    Object.assign(canvas, { width, height: image.height })
      .getContext("2d")
      .putImageData(image, 0, 0);
  }

  paint(reply = this.reply) {
    this.reply = reply;
    if (!reply || !this.tiles) return;
    const numbers = reply[find("#lines").value];
    const largest = Math.max(
      find("#lines").value === "weights" ? 2 : 1e-300,
      ...numbers.map(Math.abs),
    );
    this.paths.forEach((path, i) => {
      const share = Math.abs(numbers[i]) / largest;
      path.style.cssText = `stroke: rgb(${Maps.colour(numbers[i])}); stroke-width: ${0.5 + 5 * share}; opacity: ${0.25 + 0.65 * share}`;
      path.firstChild.textContent =
        this.links[i][2] &&
        `${this.links[i][2]} = ${reply.weights[i].toPrecision(4)}, grad ${reply.grads[i].toPrecision(4)}`;
    });
    this.tiles.forEach((tile, i) => {
      setClasses(tile, "tile", reply.states[i]);
      this.shade(tile, reply.maps[i] ?? [], (percent) => percent / 110);
    });
    const isCurve = this.inputs === 1 && !this.classes;
    this.shade(
      find("#output canvas"),
      reply.output,
      (shade) => (isCurve ? 0 : 0.5 * Math.min(1, shade)),
      this.classes,
    );
    const place = (shade, i) => [(300 * i) / (reply.output.length - 1), 150 - 120 * shade];
    this.fit.setAttribute("points", isCurve ? reply.output.map(place).join(" ") : "");
  }
}
