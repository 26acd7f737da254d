// The figure with a circle for each neuron. It is laid out to fit the window, at its natural size.
// A column that is too tall shows a stretch of its neurons, which follows the step.

/**
 * @typedef {{ x: number, y: number, r: number }} Disc
 * @typedef {Disc & { element: SVGElement, dataLine: SVGElement, gradLine: SVGElement }} Circle
 */

class NetworkFigure {
  static HEADING = 46;
  static PITCH = 29;
  static TEXT = 88; // from a circle's centre to the end of its two numbers
  smallest = 1;
  largest = 1;
  padding = 0;
  element = svg("g");
  room = { width: 0, height: 0 };
  /** @type {Size} */
  size = [0, 0];

  // What is drawn now.
  /** @type {Map<Unit, Circle>} */
  circles = new Map();
  /** @type {Map<Link, SVGElement>} */
  lines = new Map();
  /** @type {Map<Column, SVGElement>} */
  markers = new Map();

  /**
   * @param {Network} network
   * @param {Timeline} timeline
   * @param {Select} select
   * @param {() => void} repaint
   */
  constructor(network, timeline, select, repaint) {
    this.network = network;
    this.timeline = timeline;
    this.select = select;
    this.repaint = repaint;
  }

  // Drawing

  arrange(room = this.room) {
    const { HEADING, PITCH } = NetworkFigure;
    const { xs, width } = this.spreadColumns(room.width - 2 * Camera.MARGIN);
    const height = Math.max(room.height - 2 * Camera.MARGIN, HEADING + 3 * PITCH);
    this.room = room;
    this.size = [width, height];
    for (const drawn of [this.circles, this.lines, this.markers]) drawn.clear();
    const columns = this.network.columns.map((column, k) => this.drawColumn(column, xs[k], height));
    this.element.replaceChildren(this.drawLines(), ...columns);
  }

  /**
   * The more lines lead into a column, the more room they get.
   * @param {number} across
   */
  spreadColumns(across) {
    const { TEXT } = NetworkFigure;
    const { columns } = this.network;
    const longestName = Math.max(...columns[0].units.map((unit) => unit.name.length));
    const names = 8 + 7.5 * Math.min(10, longestName);
    const needs = columns.map(
      ({ units }) => Math.min(units.flatMap((unit) => unit.links).length, 256) ** 0.3,
    );
    const spare = across - names - columns.length * (TEXT + 16);
    const share = Math.min(60, spare / needs.reduce((a, b) => a + b, 1e-9));
    let right = names - 16;
    const xs = needs.map((need) => {
      const gap = need > 0 ? Math.max(26, need * share) : 0;
      right += gap + TEXT + 16;
      return right - TEXT + 16;
    });
    return { xs, width: right + 16 };
  }

  /** @param {Column} column @param {number} x @param {number} height */
  drawColumn(column, x, height) {
    const { HEADING, PITCH } = NetworkFigure;
    const { units } = column;
    const capacity = Math.floor((height - HEADING) / PITCH);
    const hasMarker = column.more > 0 || units.length > capacity; // which takes a row of its own
    column.room = hasMarker ? Math.min(units.length, capacity - 1) : units.length;
    column.offset = Math.min(column.offset, units.length - column.room);
    const rows = hasMarker ? column.room + 1 : column.room;
    const pitch = Math.min(84, (height - HEADING) / rows);
    const top = HEADING + (height - HEADING - (rows - 1) * pitch) / 2;
    const r = Math.min(16, pitch / 2 - 3);
    const shown = units.slice(column.offset, column.offset + column.room);
    const isNamed = column === this.network.columns[0];
    return svg(
      "g",
      {},
      svg("text", { class: "heading", x: x + 28, y: 16 }, column.title),
      svg("text", { class: "subheading", x: x + 28, y: 33 }, column.subtitle),
      shown.map((unit, i) =>
        this.drawCircle(
          unit,
          { x, y: top + i * pitch, r },
          isNamed,
          column.numbers[column.offset + i],
        ),
      ),
      hasMarker && this.drawMarker(column, x + 28, top + column.room * pitch + 4),
    );
  }

  /** @param {Unit} unit @param {Disc} disc @param {boolean} isNamed @param {number} number */
  drawCircle(unit, { x, y, r }, isNamed, number) {
    /** @param {string} name @param {number} size */
    const body = (name, size) =>
      ["input", "neuron"].includes(unit.kind)
        ? svg("circle", { class: name, r: size })
        : svg("rect", {
            class: name,
            x: -size,
            y: -size,
            width: 2 * size,
            height: 2 * size,
            rx: 4,
          });
    const name = unit.name.length > 10 ? `${unit.name.slice(0, 9)}…` : unit.name;
    const dataLine = svg("text", { class: "data", x: r + 5, y: unit.node?.plain ? 4 : -2 });
    const gradLine = svg("text", { class: "grad", x: r + 5, y: 11 });
    const control = unit.node && nodeButton(unit.node, this.select);
    const element = svg(
      "g",
      { transform: `translate(${x} ${y})`, ...control },
      svg("title", {}, unit.name),
      svg("rect", { class: "pill", x: 0, y: -13.5, width: NetworkFigure.TEXT, height: 27, rx: 7 }),
      body("ring", r + 4),
      body("body", r),
      unit.kind === "neuron" && svg("text", { class: "number", y: 4 }, String(number)),
      isNamed && svg("text", { class: "name", x: -r - 6, y: 4 }, name),
      dataLine,
      gradLine,
    );
    this.circles.set(unit, { x, y, r, element, dataLine, gradLine });
    return element;
  }

  /**
   * Says how many units are out of sight, and turns the column to them if the page has them.
   * @param {Column} column @param {number} x @param {number} y
   */
  drawMarker(column, x, y) {
    const unseen = column.units.length - column.room;
    const turn = () => {
      column.offset = column.offset < unseen ? column.offset + column.room : 0;
      this.arrange();
      this.repaint();
      this.markers.get(column)?.focus();
    };
    const [first, last] = [column.offset, column.offset + column.room - 1].map(
      (i) => column.numbers[i],
    );
    const all = column.units.length + column.more;
    const text = unseen ? `${first}–${last} of ${all} ▾` : `${column.more} left out`;
    const control = unseen > 0 && { tabindex: 0, role: "button", onclick: turn };
    const marker = svg("text", { class: "more", x, y, ...control }, text);
    this.markers.set(column, marker);
    return marker;
  }

  drawLines() {
    const shown = this.network.links.flatMap((link) => {
      const [from, to] = [this.circles.get(link.from), this.circles.get(link.to)];
      return from && to ? [{ link, from, to }] : [];
    });
    for (const { link, from, to } of shown) {
      const { weight } = link;
      const ends = { x1: from.x + NetworkFigure.TEXT, y1: from.y, x2: to.x - to.r, y2: to.y };
      const control = weight && { onclick: () => this.select(weight) };
      const title = weight && svg("title", {}, `${weight.name} = ${weight.value}`);
      this.lines.set(link, svg("line", { ...ends, ...control }, title));
    }
    return svg("g", {}, [...this.lines.values()]);
  }

  // Following the step

  /** @param {Frame | undefined} asking @returns {{ units: Unit[], link?: Link }} */
  involved(asking) {
    const { timeline, network } = this;
    if (asking || timeline.isFinest)
      return network.about(timeline.nodesOf(asking ?? timeline.frame));
    return { units: timeline.step.units.map((index) => network.units[index]) };
  }

  /**
   * Turn the columns until these units are among those shown.
   * @param {Unit[]} units
   * @returns {Area[]}
   */
  uncover(units) {
    const hidden = units.filter((unit) => !this.circles.has(unit));
    for (const unit of hidden) {
      const column = this.network.columns.find((column) => column.units.includes(unit));
      if (!column) continue;
      column.offset = Math.max(0, column.units.indexOf(unit) - Math.floor(column.room / 2));
    }
    if (hidden.length) this.arrange();
    return units
      .flatMap((unit) => this.circles.get(unit) ?? [])
      .map(({ x, y, r }) => ({ x: x + 36, y, width: NetworkFigure.TEXT + 18, height: 2 * r + 8 }));
  }

  /** @param {Frame | undefined} asking */
  targets(asking) {
    const { units } = this.involved(asking);
    const isWholeLayer = this.timeline.level === 0 && !asking;
    return this.uncover(isWholeLayer ? units.filter((unit) => this.circles.has(unit)) : units);
  }

  /** @param {GraphNode} node @returns {Area} */
  placeOf(node) {
    const [place] = this.uncover(this.network.about({ input: node }).units);
    const [, height] = this.size;
    return place ?? { x: 0, y: height / 2, width: 0, height: 0 };
  }

  /** @param {GraphNode} node */
  elementOf(node) {
    const unit = this.network.unitOf.get(node);
    return unit && this.circles.get(unit)?.element;
  }

  /** @param {GraphNode | undefined} selected @param {Frame | undefined} asking */
  paint(selected, asking) {
    const { timeline } = this;
    const active = this.involved(asking);
    const lit = timeline.behind(selected);
    const isWholeNeuron = timeline.level === 1;
    for (const [link, element] of this.lines) {
      const { from, to, weight, width } = link;
      const use = weight && timeline.arrival(to.sum, weight);
      const sign = weight
        ? use && "flow" in use
          ? use.flow
          : undefined
        : timeline.latest(from.node)?.sign;
      setAttribute(element, "stroke-width", String(use ? 0.6 + 3 * width ** 2 : 1.2));
      const isLit = lit.has(weight) || (lit.has(from.node) && lit.has(to.node));
      const isActive = link === active.link || (isWholeNeuron && to === active.units[0]);
      setClasses(
        element,
        "link",
        signClass(sign),
        sign === 0 && "zero",
        isActive && "active",
        isLit && "lit",
      );
    }
    for (const [unit, { element, dataLine, gradLine }] of this.circles) {
      const { node } = unit;
      const isWaiting = node && !timeline.isComputed(node);
      setClasses(
        element,
        "node unit",
        unit.kind,
        isWaiting ? "waiting" : unit.state,
        signClass(timeline.latest(node)?.sign),
        active.units.includes(unit) && "active",
        node && node === selected && "selected",
        lit.has(node) && "lit",
      );
      setText(dataLine, isWaiting ? "–" : unit.short);
      setText(gradLine, timeline.latest(node)?.total ?? "");
      const output = isWaiting ? "" : `${unit.state} ${unit.value}`;
      setAttribute(element, "aria-label", `${unit.name} ${output}, grad ${timeline.grad(node)}`);
    }
  }
}
