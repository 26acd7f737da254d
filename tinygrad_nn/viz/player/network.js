// The figure with a circle for each neuron. It is laid out to fit the window, at its natural size.
// A column that is too tall shows a stretch of its neurons, which follows the step.

class NetworkFigure {
  static HEADING = 46;
  static PITCH = 29;
  static TEXT = 88; // from a circle's centre to the end of its two numbers
  smallest = 1;
  largest = 1;

  constructor(timeline, select, repaint) {
    const { units, columns, links } = timeline.scene;
    Object.assign(this, { timeline, units, columns, select, repaint, element: svg("g") });
    this.links = links.map(([from, to, weight, size, term]) => ({ from, to, weight, size, term }));
    this.unitOf = new Map();
    units.forEach((unit, index) => {
      Object.assign(unit, { index, links: [] });
      for (const node of [...unit.members, unit.node, unit.bias]) this.unitOf.set(node, unit);
    });
    for (const link of this.links) {
      units[link.to].links.push(link);
      if (!this.unitOf.has(link.weight)) this.unitOf.set(link.weight, units[link.to]);
    }
    this.unitOf.delete(undefined);
    for (const column of columns) {
      column.offset = 0;
      for (const index of column.units) units[index].column = column;
    }
  }

  arrange({ width, height } = this.room) {
    const { HEADING, PITCH, TEXT } = NetworkFigure;
    const NAME =
      8 +
      7.5 * Math.min(10, Math.max(...this.columns[0].units.map((i) => this.units[i].name.length)));
    this.room = { width, height };
    const [across, down] = [
      width - 2 * Camera.MARGIN,
      Math.max(height - 2 * Camera.MARGIN, HEADING + 3 * PITCH),
    ];
    // The more lines lead into a column, the more room they get.
    const needs = this.columns.map(
      ({ units }) =>
        Math.min(
          units.reduce((n, i) => n + this.units[i].links.length, 0),
          256,
        ) ** 0.3,
    );
    const spare = across - NAME - this.columns.length * (TEXT + 16);
    const share = Math.min(60, spare / needs.reduce((a, b) => a + b, 1e-9));
    let right = NAME - 16;
    const xs = needs.map(
      (need) => (right += Math.max(need && 26, need * share) + TEXT + 16) - TEXT + 16,
    );
    const capacity = Math.floor((down - HEADING) / PITCH);
    this.size = [right + 16, down];
    for (const unit of this.units) unit.element = null;
    const columns = this.columns.map((column, k) => {
      const isCut = column.units.length + (column.more > 0) > capacity;
      column.room = isCut ? capacity - 1 : column.units.length;
      column.offset = Math.min(column.offset, column.units.length - column.room);
      const rows = column.room + (isCut || column.more > 0);
      const pitch = Math.min(84, (down - HEADING) / rows);
      const [x, top] = [xs[k], HEADING + (down - HEADING - (rows - 1) * pitch) / 2];
      const shown = column.units.slice(column.offset, column.offset + column.room);
      return svg(
        "g",
        {},
        svg("text", { class: "heading", x: x + 28, y: 16 }, column.title),
        svg("text", { class: "subheading", x: x + 28, y: 33 }, column.subtitle),
        shown.map((index, i) =>
          this.circle(this.units[index], x, top + i * pitch, Math.min(16, pitch / 2 - 3)),
        ),
        rows > column.room && this.marker(column, x + 28, top + column.room * pitch + 4),
      );
    });
    this.drawn = this.links.filter(
      ({ from, to }) => this.units[from].element && this.units[to].element,
    );
    const largest = Math.max(1e-300, ...this.drawn.map((link) => link.size ?? 0));
    this.element.replaceChildren(
      svg(
        "g",
        {},
        this.drawn.map((link) => this.line(link, largest)),
      ),
      ...columns,
    );
  }

  circle(unit, x, y, r) {
    Object.assign(unit, { x, y, r });
    const node = this.timeline.nodes[unit.node];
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
    const control = node
      ? { tabindex: 0, role: "button", "data-node": node.index, onclick: () => this.select(node) }
      : {};
    return (unit.element = svg(
      "g",
      { transform: `translate(${x} ${y})`, ...control },
      svg("title", {}, unit.name),
      svg("rect", { class: "pill", x: 0, y: -13.5, width: NetworkFigure.TEXT, height: 27, rx: 7 }),
      body("ring", r + 4),
      body("body", r),
      svg("text", { class: "cross", y: 5 }, "×"),
      unit.column === this.columns[0] && svg("text", { class: "name", x: -r - 6, y: 4 }, name),
      (unit.dataLine = svg("text", { class: "data", x: r + 5, y: node ? -2 : 4 })),
      (unit.gradLine = svg("text", { class: "grad", x: r + 5, y: 11 })),
    ));
  }

  marker(column, x, y) {
    const scrolls = column.units.length - column.room;
    const turn = () => {
      column.offset = column.offset < scrolls ? column.offset + column.room : 0;
      this.arrange();
      this.repaint();
      this.element
        .querySelectorAll(".heading")
        [this.columns.indexOf(column)].parentNode.lastChild.focus();
    };
    const text = scrolls ? `▾ ${scrolls + column.more} more` : `${column.more} left out`;
    const control = scrolls ? { tabindex: 0, role: "button", onclick: turn } : {};
    return svg("text", { class: "more", x, y, ...control }, text);
  }

  line(link, largest) {
    const [from, to] = [this.units[link.from], this.units[link.to]];
    const weight = this.timeline.nodes[link.weight];
    const ends = { x1: from.x + NetworkFigure.TEXT, y1: from.y, x2: to.x - to.r, y2: to.y };
    const width = { "stroke-width": 0.6 + (weight ? (3 * link.size) / largest : 1) };
    const control = weight ? { onclick: () => this.select(weight) } : {};
    return (link.element = svg(
      "line",
      { ...ends, ...width, ...control },
      weight && svg("title", {}, `${weight.name} = ${weight.value}`),
    ));
  }

  // The units that a frame is about, and the line between them.
  about(frame) {
    const unit = this.unitOf.get(frame.node ?? frame.input);
    const other = this.unitOf.get(frame.input);
    const link =
      unit?.links.find((link) => link.weight === frame.input && "input" in frame) ??
      unit?.links.find((link) => link.from === other?.index);
    return { units: [unit, this.units[link?.from]].filter(Boolean), link };
  }

  involved(asking) {
    const { step, frame, isFinest } = this.timeline;
    return asking || isFinest
      ? this.about(asking ?? frame)
      : { units: step.units.map((index) => this.units[index]) };
  }

  // Turn the columns until these units are among those shown.
  uncover(units) {
    const hidden = units.filter((unit) => !unit.element);
    for (const { column, index } of hidden)
      column.offset = Math.max(0, column.units.indexOf(index) - (column.room >> 1));
    if (hidden.length) this.arrange();
    return units
      .filter((unit) => unit.element)
      .map(({ x, y, r }) => ({ x: x + 36, y, width: NetworkFigure.TEXT + 18, height: 2 * r + 8 }));
  }

  targets(asking) {
    const { units } = this.involved(asking);
    return this.uncover(
      this.timeline.level || asking ? units : units.filter((unit) => unit.element),
    );
  }

  placeOf(index) {
    const [place] = this.uncover(this.about({ input: index }).units);
    return place ?? { x: 0, y: this.size[1] / 2, width: 0, height: 0 };
  }

  elementOf(index) {
    return this.unitOf.get(index)?.element;
  }

  paint(selected, asking) {
    const { timeline } = this;
    const { nodes, now } = timeline;
    const [{ units, link: active }, lit] = [this.involved(asking), timeline.behind(selected)];
    for (const link of this.drawn) {
      const [from, to] = [this.units[link.from], this.units[link.to]];
      const sign = timeline.latest(nodes[link.weight ?? from.node])?.sign;
      const isLit = lit.has(link.weight) || (lit.has(from.node) && lit.has(to.node));
      const isActive = link === active || (!timeline.isFinest && timeline.level && to === units[0]);
      setClasses(
        link.element,
        "link",
        SIGNS[sign],
        sign === 0 && "zero",
        isActive && "active",
        isLit && "lit",
      );
    }
    for (const unit of this.units.filter((unit) => unit.element)) {
      const node = nodes[unit.node];
      const waiting = node?.computedAt > now;
      const states = [
        waiting ? "waiting" : unit.state,
        SIGNS[timeline.latest(node)?.sign],
        units.includes(unit) && "active",
      ];
      setClasses(
        unit.element,
        "node unit",
        unit.kind,
        ...states,
        node && node === selected && "selected",
        lit.has(unit.node) && "lit",
      );
      setText(unit.dataLine, waiting ? "–" : unit.short);
      setText(unit.gradLine, timeline.latest(node)?.total ?? "");
      setAttribute(
        unit.element,
        "aria-label",
        `${unit.name} ${waiting ? "" : `${unit.state} ${unit.value}`}, grad ${timeline.grad(node)}`,
      );
    }
  }
}
