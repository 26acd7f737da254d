// Where the player stands among a scene's frames. All that is shown depends on `now` and `level`.
// A network's frames are grouped into steps by layer (level 0) and by neuron (level 1).

/** @typedef {FrameData & { index: FrameIndex }} Frame */
/** @typedef {Extract<Frame, GradientChange>} Arrival */
/** @typedef {StepData & { first: FrameIndex }} Step */
/**
 * @typedef {NodeData & {
 *   index: NodeIndex,
 *   computedAt: FrameIndex,
 *   arrivals: Arrival[],
 *   inputs: GraphNode[],
 * }} GraphNode
 */

class Timeline {
  now = 0;
  level = 0;

  /** @param {BoxScene | NetworkScene} scene */
  constructor(scene) {
    /** @type {GraphNode[]} */
    this.nodes = scene.nodes.map((node, index) => ({
      ...node,
      index,
      computedAt: 0,
      arrivals: [],
      inputs: [],
    }));
    /** @type {Frame[]} */
    this.frames = scene.frames.map((frame, index) => ({ ...frame, index }));
    this.last = this.frames.length - 1;
    for (const frame of this.frames) {
      if (frame.phase === "forward") this.nodes[frame.node].computedAt = frame.index;
      if (frame.phase === "backward") this.nodes[frame.node].inputs.push(this.nodes[frame.input]);
      if ("input" in frame) this.nodes[frame.input].arrivals.push(frame);
    }

    const grouped = "steps" in scene ? scene.steps : [];
    const byFrame = this.frames.map(({ index }) => ({ last: index, frame: index, units: [] }));
    /** @type {Step[][]} */
    this.levels = [...grouped, byFrame].map((steps) =>
      steps.map((step, i) => ({ ...step, first: i ? steps[i - 1].last + 1 : 0 })),
    );
  }

  get steps() {
    return this.levels[this.level];
  }

  get place() {
    return this.steps.findIndex((step) => step.last >= this.now);
  }

  get step() {
    return this.steps[this.place];
  }

  /** The latest frame that has been played. */
  get frame() {
    return this.frames[this.now];
  }

  get isFinest() {
    return this.level === this.levels.length - 1;
  }

  get isDone() {
    return this.now === this.last;
  }

  /** @param {number} place */
  goTo(place) {
    this.now = this.steps[Math.max(0, Math.min(this.steps.length - 1, place))].last;
  }

  /**
   * To the end of the step that holds a frame.
   * @param {FrameIndex} index
   */
  reach(index, level = this.level) {
    this.level = Math.min(level, this.levels.length - 1);
    this.now = Math.min(index, this.last);
    this.now = this.step.last;
  }

  /** @param {-1 | 1} direction @param {boolean} skipZeros */
  move(direction, skipZeros) {
    /** @param {Step} step */
    const addsNothing = ({ first, last }) =>
      this.frames.slice(first, last + 1).every((frame) => "flow" in frame && frame.flow === 0);
    do this.goTo(this.place + direction);
    while (skipZeros && addsNothing(this.step));
  }

  /**
   * Step into the chosen unit if this step has it, and else into the step's first part.
   * @param {Unit | undefined} unit
   */
  into(unit) {
    if (this.isFinest) return;
    const { first, last } = this.step;
    const parts = this.levels[this.level + 1].filter((s) => s.first >= first && s.last <= last);
    const chosen = unit && parts.find((part) => part.units.includes(unit.index));
    this.reach(chosen?.first ?? first, this.level + 1);
  }

  out() {
    this.reach(this.now, Math.max(0, this.level - 1));
  }

  /** @param {NodeIndex | null | undefined} index */
  nodeAt(index) {
    return typeof index === "number" ? this.nodes[index] : undefined;
  }

  /**
   * The node whose op a frame is about, and the one whose gradient it changes.
   * @param {Frame} frame
   */
  nodesOf(frame) {
    return {
      node: "node" in frame ? this.nodes[frame.node] : undefined,
      input: "input" in frame ? this.nodes[frame.input] : undefined,
    };
  }

  /** @param {GraphNode} node */
  isComputed(node) {
    return node.computedAt <= this.now;
  }

  /** @param {GraphNode} node */
  value(node) {
    return this.isComputed(node) ? node.value : "–";
  }

  /**
   * The latest frame that added to a node's gradient.
   * @param {GraphNode | undefined} node
   */
  latest(node) {
    return node?.arrivals.findLast((frame) => frame.index <= this.now);
  }

  /**
   * The frame in which one node passed its gradient to another, once it has been played.
   * @param {GraphNode | undefined} from
   * @param {GraphNode} to
   */
  arrival(from, to) {
    const isIt = (/** @type {Arrival} */ frame) => "node" in frame && frame.node === from?.index;
    return to.arrivals.find((frame) => frame.index <= this.now && isIt(frame));
  }

  /** @param {GraphNode | undefined} node */
  grad(node) {
    return this.latest(node)?.total ?? "–";
  }

  /**
   * The nodes on some path from the result to this one.
   * @param {GraphNode | undefined} node
   * @returns {Set<GraphNode | undefined>}
   */
  behind(node) {
    const found = new Set(node ? [node] : []);
    for (const { arrivals } of found) {
      for (const frame of arrivals) if ("node" in frame) found.add(this.nodes[frame.node]);
    }
    return found;
  }
}
