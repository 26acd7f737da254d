// Where the player stands among a scene's frames. All that is shown depends on `now` and `level`.
// A network's frames are grouped into steps by layer (level 0) and by neuron (level 1).

class Timeline {
  constructor(scene) {
    const { nodes, frames } = scene;
    Object.assign(this, { scene, nodes, frames, now: 0, level: 0, last: frames.length - 1 });
    this.levels = [...(scene.steps ?? []), frames.map((_, i) => ({ last: i, frame: i }))];
    for (const steps of this.levels) {
      steps.forEach((step, i) => (step.first = i ? steps[i - 1].last + 1 : 0));
    }
    nodes.forEach((node, index) =>
      Object.assign(node, { index, computedAt: 0, arrivals: [], inputs: [] }),
    );
    frames.forEach((frame, index) => {
      frame.index = index;
      if (frame.phase === "forward") nodes[frame.node].computedAt = index;
      if (frame.phase === "backward") nodes[frame.node].inputs.push(frame.input);
      if ("input" in frame) nodes[frame.input].arrivals.push(frame);
    });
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

  // The frame whose equation stands for this step, if one does.
  get frame() {
    return this.frames[this.step.frame];
  }

  get isFinest() {
    return this.level === this.levels.length - 1;
  }

  goTo(place) {
    this.now = this.steps[Math.max(0, Math.min(this.steps.length - 1, place))].last;
  }

  // To the end of the step that holds a frame.
  reach(index, level = this.level) {
    Object.assign(this, {
      now: Math.min(index, this.last),
      level: Math.min(level, this.levels.length - 1),
    });
    this.now = this.step.last;
  }

  move(direction, skipZeros) {
    const addsNothing = ({ first, last }) =>
      this.frames.slice(first, last + 1).every((frame) => frame.flow === 0);
    do this.goTo(this.place + direction);
    while (skipZeros && addsNothing(this.step));
  }

  // Step into the chosen unit if this step has it, and else into the step's first part.
  into(unit) {
    if (this.isFinest) return;
    const { first, last } = this.step;
    const inside = this.levels[this.level + 1].find(
      (s) => s.first >= first && s.last <= last && s.units?.includes(unit),
    );
    this.reach(inside?.first ?? first, this.level + 1);
  }

  out() {
    this.reach(this.now, Math.max(0, this.level - 1));
  }

  value(node) {
    return node.computedAt > this.now ? "–" : node.value;
  }

  // The latest frame that added to a node's gradient.
  latest(node) {
    return node?.arrivals.findLast((frame) => frame.index <= this.now);
  }

  grad(node) {
    return this.latest(node)?.total ?? "–";
  }

  // The nodes on some path from the result to this one.
  behind(node) {
    const found = new Set(node ? [node.index] : []);
    for (const index of found) {
      for (const frame of this.nodes[index].arrivals) if ("node" in frame) found.add(frame.node);
    }
    return found;
  }
}
