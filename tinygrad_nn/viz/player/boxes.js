// The figure with a box for each Value. Graphviz has placed the boxes and the edges.

class BoxFigure {
  static LINE = 17;
  smallest = Camera.READABLE;
  largest = 1.4;
  padding = 12; // around a box, for its focus ring

  constructor(timeline, select) {
    const { boxes, edges, size } = timeline.scene;
    Object.assign(this, { timeline, boxes, edges, size });
    const frames = new Map(
      timeline.frames.map((frame) => [`${frame.node} ${frame.position}`, frame]),
    );
    for (const edge of edges) edge.frame = frames.get(`${edge.to} ${edge.position}`);
    this.element = svg(
      "g",
      {},
      edges.map(BoxFigure.edge),
      boxes.map((box, i) => this.box(box, timeline.nodes[i], select)),
    );
  }

  static edge(edge) {
    const arrowhead = (name, points) => {
      const [x, y] = points.at(-1);
      const [fromX, fromY] = points.findLast(([a, b]) => Math.hypot(a - x, b - y) > 2) ?? [
        x - 1,
        y,
      ];
      const transform = `translate(${x} ${y}) rotate(${(Math.atan2(y - fromY, x - fromX) * 180) / Math.PI})`;
      return svg("polygon", { class: name, points: "2,0 -10,5 -10,-5", transform });
    };
    const [start, ...rest] = edge.points;
    const line = svg("path", { d: `M${start}C${rest.join(" ")}` });
    return (edge.element = svg(
      "g",
      {},
      line,
      arrowhead("to-node", edge.points),
      arrowhead("to-input", [...edge.points].reverse()),
    ));
  }

  box(box, node, select) {
    const [width, height] = box.size;
    let y = -height / 2 + 1;
    const line = (name, text) => svg("text", { class: name, y: (y += BoxFigure.LINE) }, text);
    const outline = (name, by) =>
      svg("rect", {
        class: name,
        x: -width / 2 - by,
        y: -height / 2 - by,
        width: width + 2 * by,
        height: height + 2 * by,
        rx: box.leaf ? 2 : 10,
      });
    return (box.element = svg(
      "g",
      {
        transform: `translate(${box.at})`,
        tabindex: 0,
        role: "button",
        "data-node": node.index,
        onclick: () => select(node),
      },
      outline("ring", 5),
      outline("body", 0),
      line("title", box.title),
      box.formula.map((text) => line("formula", text)),
      (box.dataLine = line("data")),
      (box.gradLine = line("grad")),
      box.notes.map((text) => line("note", text)),
      node.source && svg("title", {}, node.source),
    ));
  }

  // The nodes that the step is about: first the one that it changes.
  involved() {
    const { phase, node, input } = this.timeline.frame;
    const others = phase === "forward" ? this.timeline.nodes[node].inputs : [];
    return [...new Set([input, node, ...others])].filter((index) => index !== undefined);
  }

  // The places to keep in view. Those of a forward step's inputs would often be too far apart.
  targets() {
    const involved = this.involved();
    return involved
      .slice(0, this.timeline.frame.phase === "forward" ? 1 : 2)
      .map((i) => this.placeOf(i));
  }

  placeOf(index) {
    const { at, size } = this.boxes[index];
    return { x: at[0], y: at[1], width: size[0] + this.padding, height: size[1] + this.padding };
  }

  elementOf(index) {
    return this.boxes[index].element;
  }

  arrange() {}

  paint(selected, asking) {
    const { timeline } = this;
    const [frame, involved, lit] = [timeline.frame, this.involved(), timeline.behind(selected)];
    for (const edge of this.edges) {
      const done = edge.frame?.index <= timeline.now;
      const active = asking
        ? edge.frame === asking
        : frame.phase === "forward"
          ? edge.to === frame.node
          : edge.frame === frame;
      setClasses(
        edge.element,
        "edge",
        done && "reversed",
        done && SIGNS[edge.frame.flow],
        active && "active",
        lit.has(edge.from) && "lit",
      );
    }
    const [first, ...others] = asking ? [asking.input, asking.node] : involved;
    timeline.nodes.forEach((node, i) => {
      const box = this.boxes[i];
      const role = i === first ? "active" : others.includes(i) && "involved";
      const states = [
        node.computedAt > timeline.now && "waiting",
        SIGNS[timeline.latest(node)?.sign],
        role,
      ];
      setClasses(
        box.element,
        "node",
        node.leaf && "leaf",
        ...states,
        node === selected && "selected",
        lit.has(i) && "lit",
      );
      setText(box.dataLine, `data ${timeline.value(node)}`);
      setText(box.gradLine, `grad ${timeline.grad(node)}`);
      setAttribute(
        box.element,
        "aria-label",
        `${node.name}, data ${timeline.value(node)}, grad ${timeline.grad(node)}`,
      );
    });
  }
}
