// The side panel: one node's number, what its gradient is made of, and why.

class Panel {
  static MOST_LISTED = 40;
  static NAME = /([\p{L}_](?:[\p{L}\p{N}_#'′]|\[\d+\]|\.(?!grad\b)(?=[\p{L}\p{N}]))*)/u;
  static STATES = {
    dead: "This ReLU is off: its sum is not above 0, so its output and its slope are 0.",
    saturated:
      "This neuron is saturated: its curve is nearly flat here, so little gradient passes.",
  };

  constructor(timeline, figure, select) {
    Object.assign(this, {
      timeline,
      figure,
      select,
      named: new Map(timeline.nodes.map((node) => [node.name, node])),
    });
  }

  link(node, text = node.name) {
    return html("a", { role: "link", tabindex: 0, onclick: () => this.select(node, true) }, text);
  }

  linked = (text) =>
    text
      .split(Panel.NAME)
      .map((part) => (this.named.has(part) ? this.link(this.named.get(part)) : part));

  equation(equation, attributes = {}) {
    return html("p", { class: "equation", ...attributes }, sides(equation, this.linked));
  }

  grad(node) {
    return html(
      "span",
      { class: SIGNS[this.timeline.latest(node)?.sign] ?? "" },
      this.timeline.grad(node),
    );
  }

  table(headings, rows) {
    const row = (tag) => (cells) =>
      html(
        "tr",
        {},
        cells.map((cell) => html(tag, {}, cell)),
      );
    return html("table", {}, row("th")(headings), rows.map(row("td")));
  }

  details(node, close, isQuiz) {
    const { timeline } = this;
    const unit = this.figure.unitOf?.get(node.index);
    const isComputed = node.computedAt <= timeline.now;
    const isNeuron = unit?.node === node.index && "sum" in unit;
    const equation = node.equation ?? [node.name, `= ${node.value}`];
    return [
      html(
        "button",
        { id: "close", "aria-label": "Close", title: "Close (Esc)", onclick: close },
        "×",
      ),
      html("h2", {}, node.name),
      this.equation(isComputed ? equation : equation.slice(0, 2)),
      html("p", { class: "source" }, [node.changed, node.source].filter(Boolean).join("; ")),
      isComputed && isNeuron && html("p", {}, Panel.STATES[unit.state]),
      isComputed && node.curve && !isQuiz && plot(node.curve),
      ...(isNeuron ? this.neuron(unit, node) : []),
      ...this.contributions(node),
      ...(node.update && this.timeline.latest(node) === node.arrivals.at(-1)
        ? this.update(node)
        : []),
      !isQuiz && this.why(node),
    ];
  }

  neuron(unit, node) {
    const { timeline } = this;
    const [sum, bias] = [timeline.nodes[unit.sum], timeline.nodes[unit.bias]];
    const known = (text) => (sum.computedAt <= timeline.now ? text : "–");
    const short = (parameter) => [
      this.link(parameter, parameter.name.split(".").at(-1)),
      ` ${parameter.value}`,
    ];
    const rows = unit.links
      .filter((link) => "term" in link && link.term)
      .map(({ from, weight, term }) => {
        const [source, w] = [this.figure.units[from], timeline.nodes[weight]];
        const input = timeline.nodes[source.node];
        return [
          short(w),
          [
            input ? this.link(input) : source.name,
            ` ${input ? timeline.value(input) : source.value}`,
          ],
          known(term),
          this.grad(w),
        ];
      });
    if (unit.hidden) rows.push(["", `${unit.hidden} left out`, "", ""]);
    if (bias) rows.push([short(bias), "", bias.value, this.grad(bias)]);
    rows.push([this.link(sum, "sum"), "", html("b", {}, timeline.value(sum)), this.grad(sum)]);
    return [
      html("h3", {}, "Its weighted sum"),
      this.table(["weight", "input", "product", "w.grad"], rows),
    ];
  }

  contributions(node) {
    const done = node.arrivals.filter((frame) => frame.index <= this.timeline.now);
    const toCome = node.arrivals.length - done.length;
    const item = ({ equation = ["", "…"], origin }) =>
      this.equation(
        origin ? [equation[1], `from ${origin}`] : [equation[1], ...equation.slice(2).slice(-2)],
      );
    const isLong = done.length > 4;
    const list = html("div", { class: "terms" }, done.slice(-Panel.MOST_LISTED).map(item));
    const total = done.length
      ? `= ${this.timeline.grad(node)}${toCome ? " so far" : ""}`
      : "is not reached yet";
    return [
      html("h3", {}, "Its gradient"),
      isLong
        ? html("details", {}, html("summary", {}, `${done.length} contributions`), list)
        : list,
      html("p", { class: "sum" }, `${node.name}.grad ${total}`),
      toCome > 0 && done.length > 0 && html("p", { class: "source" }, `${toCome} still to come`),
    ];
  }

  // The playground adds these to each weight.
  update(node) {
    const lines = node.update.flatMap(([remark, ...equation]) => [
      html("p", { class: "source" }, remark),
      this.equation(equation),
    ]);
    return [html("h3", {}, "Its update"), html("div", { id: "update" }, lines)];
  }

  // Python has ranked the paths and worked out their products. Each points to the one before it.
  why(node) {
    const { frames, nodes, now } = this.timeline;
    const path = ([index, rank, product]) => {
      const factors = [];
      for (let at = [index, rank]; at; at = nodes[frames[at[0]].node].paths?.[at[1]])
        factors.unshift(frames[at[0]].factor);
      const side = (i) => factors.map((factor) => factor[i]).join(" · ");
      return this.equation([
        side(0),
        ...(factors.length > 1 ? [`= ${side(1)}`] : []),
        `= ${product}`,
      ]);
    };
    const paths = (node.paths ?? []).map(path);
    if (node.rest)
      paths.push(this.equation([`other paths (${node.rest[0]})`, `= ${node.rest[1]}`]));
    const last = node.arrivals.at(-1);
    return (
      paths.length > 0 &&
      html(
        "details",
        { class: "why", open: last.index <= now && "" },
        html("summary", {}, "Why: the sum over paths, largest first"),
        node.blocked && html("p", { class: "blocked" }, "It is 0. ", this.linked(node.blocked)),
        html("div", { class: "terms" }, paths),
        html("p", { class: "total" }, `in all, ${last.total}`),
      )
    );
  }

  results() {
    const leaves = this.timeline.nodes.filter((node) => node.leaf);
    const rows = leaves
      .slice(0, Panel.MOST_LISTED)
      .map((node) => [this.link(node), node.value, this.grad(node)]);
    const more = leaves.length - rows.length;
    return [
      html("h2", {}, "Results"),
      this.table(["", "data", "grad"], rows),
      more > 0 && html("p", { class: "source" }, `Find the other ${more} by name.`),
    ];
  }
}
