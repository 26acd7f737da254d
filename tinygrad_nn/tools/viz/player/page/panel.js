// The side panel: one node's number, what its gradient is made of, and why.

/** @typedef {(Child | Child[])[]} TableRow */

class Panel {
  static MOST_LISTED = 40;
  static NAME = /([\p{L}_](?:[\p{L}\p{N}_#'′]|\[[^\][]+\]|\.(?!grad\b)(?=[\p{L}\p{N}]))*)/u;
  static STATES = {
    "": "",
    dead: "This ReLU is off: its sum is not above 0, so its output and its slope are 0.",
    saturated:
      "This neuron is saturated: its curve is nearly flat here, so little gradient passes.",
  };

  /**
   * @param {Timeline} timeline
   * @param {Network | undefined} network
   * @param {Select} select
   * @param {(cell: CellIndex) => Child[]} shares
   */
  constructor(timeline, network, select, shares) {
    this.shares = shares;
    this.timeline = timeline;
    this.network = network;
    this.select = select;
    this.named = new Map(timeline.nodes.map((node) => [node.name, node]));
  }

  /** @param {GraphNode} node */
  link(node, text = node.name) {
    return link(text, () => this.select(node, true));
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
      ...(node.plain
        ? [html("p", {}, "It is a plain number, so it has no gradient.")]
        : this.contributions(node)),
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
    const input = ({ node }) => (node ? [this.link(node), ` ${timeline.value(node)}`] : []);
    const isShared = links.some(({ weight }) => weight && weight.arrivals.length > 1);
    /** @param {GraphNode} node @param {string} share */
    const grads = (node, share) => {
      const isReached = timeline.arrival(sum, node);
      return isShared ? [isReached ? share : "–", this.grad(node)] : [this.grad(node)];
    };
    /** @type {TableRow[]} */
    const rows = [];
    for (const { from, weight, term, share } of links) {
      const product = timeline.isComputed(sum) ? term : "–";
      if (weight) rows.push([parameter(weight), input(from), product, ...grads(weight, share)]);
    }
    if (hidden) rows.push(["", `${hidden} left out`, "", ""]);
    if (bias) rows.push([parameter(bias), "", bias.value, ...grads(bias, timeline.grad(sum))]);
    rows.push([this.link(sum, "sum"), "", html("b", {}, timeline.value(sum)), this.grad(sum)]);
    const headings = isShared ? ["this use", "total grad"] : ["w.grad"];
    return [
      html("h3", {}, "Its weighted sum"),
      table(["weight", "input", "product", ...headings], rows),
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
   * A few paths are written out. Any gradient with more is given as a share for each use.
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
    const last = node.arrivals.at(-1);
    if (!last || last.index > this.timeline.now) return undefined; // it would give the end away
    const shares = node.cell === undefined ? [] : this.shares(node.cell);
    const total = html("p", { class: "total" }, `in all, ${last.total}`);
    const byPaths = [html("div", { class: "terms" }, paths), total];
    return html(
      "div",
      { class: "why" },
      node.blocked && html("p", { class: "blocked" }, "It is 0. ", this.linked(node.blocked)),
      paths.length > 0 && [html("h3", {}, "Why: the sum over paths, largest first"), ...byPaths],
      shares.length > 0 && [html("h3", {}, "Why: a share for each use"), ...shares],
    );
  }

  results() {
    const leaves = this.timeline.nodes.filter((node) => node.leaf);
    if (!leaves.length) return []; // as in one line of a program
    const rows = leaves
      .slice(0, Panel.MOST_LISTED)
      .map((node) => [this.link(node), node.value, this.grad(node)]);
    const more = leaves.length - rows.length;
    return [
      html("h2", {}, "Results"),
      table(["", "data", "grad"], rows),
      more > 0 && html("p", { class: "source" }, `Find the other ${more} by name.`),
    ];
  }
}
