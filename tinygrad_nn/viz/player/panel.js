// The side panel: one node's number, what its gradient is made of, and why.

/** @typedef {(Child | Child[])[]} TableRow */

class Panel {
  static MOST_LISTED = 40;
  static NAME = /([\p{L}_](?:[\p{L}\p{N}_#'′]|\[\d+\]|\.(?!grad\b)(?=[\p{L}\p{N}]))*)/u;
  static STATES = {
    "": "",
    dead: "This ReLU is off: its sum is not above 0, so its output and its slope are 0.",
    saturated:
      "This neuron is saturated: its curve is nearly flat here, so little gradient passes.",
  };

  /** @param {Timeline} timeline @param {Network | undefined} network @param {Select} select */
  constructor(timeline, network, select) {
    this.timeline = timeline;
    this.network = network;
    this.select = select;
    this.named = new Map(timeline.nodes.map((node) => [node.name, node]));
  }

  /** @param {GraphNode} node */
  link(node, text = node.name) {
    return html("a", { role: "link", tabindex: 0, onclick: () => this.select(node, true) }, text);
  }

  /**
   * The text, with each node's name in it as a link.
   * @param {string} text
   */
  linked(text) {
    return text.split(Panel.NAME).map((part) => {
      const node = this.named.get(part);
      return node ? this.link(node) : part;
    });
  }

  /** @param {Equation} equation */
  equation(equation) {
    const parts = sides(equation, (text) => this.linked(text));
    return html("p", { class: "equation" }, parts);
  }

  /** @param {GraphNode} node */
  grad(node) {
    const sign = this.timeline.latest(node)?.sign;
    return html("span", { class: signClass(sign) }, this.timeline.grad(node));
  }

  /** @param {string[]} headings @param {TableRow[]} rows */
  table(headings, rows) {
    /** @param {"th" | "td"} tag @param {TableRow} cells */
    const row = (tag, cells) => html("tr", {}, ...cells.map((cell) => html(tag, {}, cell)));
    return html("table", {}, row("th", headings), ...rows.map((cells) => row("td", cells)));
  }

  /**
   * @param {GraphNode} node
   * @param {() => void} close
   * @param {boolean} isQuiz Then nothing may give an answer away.
   * @returns {Child[]}
   */
  details(node, close, isQuiz) {
    const unit = this.network?.unitOf.get(node);
    const isComputed = this.timeline.isComputed(node);
    const isNeuron = unit?.node === node && unit.kind === "neuron";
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
      ...(isNeuron ? this.weightedSum(unit) : []),
      ...this.contributions(node),
      ...this.update(node),
      !isQuiz && this.why(node),
    ];
  }

  /** @param {Unit} neuron */
  weightedSum({ sum, bias, links, hidden }) {
    if (!sum) return [];
    const { timeline } = this;
    /** @param {GraphNode} node */
    const parameter = (node) => [this.link(node, node.name.split(".").at(-1)), ` ${node.value}`];
    /** @param {Unit} source */
    const input = ({ node, name, value }) =>
      node ? [this.link(node), ` ${timeline.value(node)}`] : [name, ` ${value}`];
    /** @type {TableRow[]} */
    const rows = [];
    for (const { from, weight, term } of links) {
      const product = timeline.isComputed(sum) ? term : "–";
      if (weight) rows.push([parameter(weight), input(from), product, this.grad(weight)]);
    }
    if (hidden) rows.push(["", `${hidden} left out`, "", ""]);
    if (bias) rows.push([parameter(bias), "", bias.value, this.grad(bias)]);
    rows.push([this.link(sum, "sum"), "", html("b", {}, timeline.value(sum)), this.grad(sum)]);
    return [
      html("h3", {}, "Its weighted sum"),
      this.table(["weight", "input", "product", "w.grad"], rows),
    ];
  }

  /** @param {GraphNode} node */
  contributions(node) {
    const done = node.arrivals.filter((frame) => frame.index <= this.timeline.now);
    const toCome = node.arrivals.length - done.length;
    const items = done.slice(-Panel.MOST_LISTED).map((frame) => {
      const [, added, ...working] = frame.equation ?? ["", "…"];
      const rest = frame.phase === "gather" ? [`from ${frame.origin}`] : working.slice(-2);
      return this.equation([added, ...rest]);
    });
    const list = html("div", { class: "terms" }, items);
    const isLong = done.length > 4;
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

  /**
   * The playground adds these to each weight. They wait until its gradient is complete.
   * @param {GraphNode} node
   */
  update(node) {
    if (!node.update || this.timeline.latest(node) !== node.arrivals.at(-1)) return [];
    const lines = node.update.flatMap(([remark, ...equation]) => [
      html("p", { class: "source" }, remark),
      this.equation(equation),
    ]);
    return [html("h3", {}, "Its update"), html("div", { id: "update" }, lines)];
  }

  /**
   * The local derivatives along a path, from the result on. Each path points to the one before it.
   * @param {Path | undefined} path
   * @returns {[symbol: string, value: string][]}
   */
  factors(path) {
    const factors = [];
    while (path) {
      const [lastFrame, rankBefore] = path;
      const frame = this.timeline.frames[lastFrame];
      if (frame.phase !== "backward" || !frame.factor) break;
      factors.unshift(frame.factor);
      path = this.timeline.nodes[frame.node].paths?.[rankBefore];
    }
    return factors;
  }

  /**
   * Python has ranked the paths and worked out their products.
   * @param {GraphNode} node
   */
  why(node) {
    const paths = (node.paths ?? []).map((path) => {
      const [, , product] = path;
      const factors = this.factors(path);
      const symbols = factors.map(([symbol]) => symbol).join(" · ");
      const values = factors.map(([, value]) => value).join(" · ");
      const working = factors.length > 1 ? [`= ${values}`] : [];
      return this.equation([symbols, ...working, `= ${product}`]);
    });
    if (node.rest) {
      const [count, sum] = node.rest;
      paths.push(this.equation([`other paths (${count})`, `= ${sum}`]));
    }
    const last = node.arrivals.at(-1);
    if (!paths.length || !last) return undefined;
    return html(
      "details",
      { class: "why", open: last.index <= this.timeline.now && "" },
      html("summary", {}, "Why: the sum over paths, largest first"),
      node.blocked && html("p", { class: "blocked" }, "It is 0. ", this.linked(node.blocked)),
      html("div", { class: "terms" }, paths),
      html("p", { class: "total" }, `in all, ${last.total}`),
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
