// Ties the parts together, and listens to the controls. There is no calculus here, only display.

class Player {
  static PHASES = {
    start: ["Start", "Press Next or → to step."],
    forward: ["Forward pass", ""],
    seed: ["Backward pass", "The result changes one for one with itself."],
    backward: ["Backward pass", ""],
    gather: ["Backward pass", ""],
    done: ["Done", "Every gradient is complete."],
  };
  following = true;
  movedByUser = false;

  constructor() {
    this.camera = new Camera(find("#graph"), find("#scene"), () => this.userMoved());
    this.listen();
  }

  // A live page loads new numbers again and again, and keeps its place.
  load(data, row = 0) {
    const [before, columns] = [this.timeline, this.figure?.columns];
    const scene = data.scenes[row];
    const timeline = new Timeline(scene);
    const select = (node, byName) => this.select(node, byName);
    const figure = new (scene.columns ? NetworkFigure : BoxFigure)(timeline, select, () =>
      this.paint(),
    );
    const panel = new Panel(timeline, figure, select);
    const stem = (node) => node?.name.replace(/\[\d+\]/, "");
    const selected =
      panel.named.get(this.selected?.name) ??
      timeline.nodes.find((node) => stem(node) === stem(this.selected));
    const isAlike = before?.last === timeline.last;
    Object.assign(this, {
      data,
      timeline,
      figure,
      panel,
      selected,
      quiz: data.quiz ? new Quiz(timeline) : null,
    });
    if (before)
      timeline.reach(before.now === before.last ? timeline.last : before.now, before.level);
    if (this.quiz) timeline.reach(this.quiz.limit, Infinity);
    figure.columns?.forEach((column, k) => (column.offset = columns?.[k]?.offset ?? 0));

    document.body.classList.toggle("network", Boolean(scene.columns));
    find("h1").replaceChildren(...sides(data.title));
    find("#note").textContent = [data.note, scene.note].filter(Boolean).join(" ");
    find("#row").hidden = data.scenes.length < 2;
    find("#row").replaceChildren(
      ...data.scenes.map((each, i) => new Option(`Row ${each.row}`, i, false, i === row)),
    );
    find("#scene").replaceChildren(figure.element);
    this.camera.resized();
    figure.arrange(this.camera.room);
    this.paint();
    if (!isAlike) this.home(false);
  }

  // The camera

  userMoved() {
    this.movedByUser = true;
    this.chosenScale = this.camera.scale;
    if (this.timer) this.follow(false);
  }

  follow(on) {
    this.following = on;
    find("#follow").setAttribute("aria-pressed", on);
  }

  home(glide) {
    const start = this.figure.columns ? { x: 0, y: 0 } : this.figure.placeOf(0);
    this.camera.home(this.figure, start, glide);
    Object.assign(this, { movedByUser: false, chosenScale: this.camera.scale });
  }

  // Showing a step

  show(glide = true) {
    const { timeline, quiz } = this;
    if (quiz && timeline.now > quiz.limit) timeline.reach(quiz.limit);
    const asking = quiz?.question?.frame;
    const targets =
      asking && !this.figure.columns
        ? [asking.input, asking.node].map((i) => this.figure.placeOf(i))
        : this.figure.targets(asking);
    if (this.following && targets.length) this.camera.reveal(targets, this.chosenScale, glide);
    else if (this.following && [0, timeline.last].includes(timeline.now) && !asking)
      this.home(glide);
    this.paint();
  }

  paint() {
    const { timeline, selected, quiz } = this;
    find("#scene").classList.toggle("asking-why", Boolean(selected));
    this.figure.paint(selected, quiz?.question?.frame);
    this.paintStep();
    const isDone = timeline.now === timeline.last;
    const details = selected
      ? this.panel.details(selected, () => this.select(null), Boolean(quiz) && !isDone)
      : [];
    const results = isDone && !selected ? [...(quiz?.report() ?? []), ...this.panel.results()] : [];
    for (const [id, parts] of [
      ["#details", details],
      ["#results", results],
    ]) {
      find(id).hidden = !parts.length;
      find(id).replaceChildren(...parts.filter(Boolean));
    }
    const last = timeline.steps.length - 1;
    Object.assign(find("#scrub"), { max: last, value: timeline.place });
    find("#count").textContent =
      `${String(timeline.place).padStart(String(last).length)} / ${last}`;
    find("#into").setAttribute("aria-disabled", timeline.isFinest);
    find("#out").setAttribute("aria-disabled", !timeline.level || Boolean(quiz));
  }

  paintStep() {
    const { step, frame, frames, nodes, level, isFinest } = this.timeline;
    const { question, feedback } = this.quiz ?? {};
    const node = nodes[frame?.node];
    let [phase, remark] = Player.PHASES[frames[step.last].phase];
    if (isFinest && ["backward", "gather"].includes(frame.phase)) {
      const { arrivals, name } = nodes[frame.input];
      const place = `Contribution ${arrivals.indexOf(frame) + 1} of ${arrivals.length}${frame.origin ? `, from ${frame.origin}` : ""}`;
      remark = `${place}: ${name}.grad is now ${frame.total}.${frame.uses ? ` Over all its uses, ${frame.uses.join(" ")}.` : ""}`;
    }
    const where =
      step.title ?? (level === 1 && step.units ? this.figure.units[step.units[0]]?.name : "");
    const invitation = step.title && !isFinest ? " Press Into for the details." : "";
    const equation = question ? [question.given] : (frame?.equation ?? node?.equation ?? []);
    find("#phase").replaceChildren(
      question ? "Your turn" : phase,
      html("b", {}, where ? ` ${where}` : ""),
    );
    find("#equation").replaceChildren(...sides(equation));
    find("#remark").textContent = question ? feedback : (step.remark || remark) + invitation;
    find("#source").textContent = node?.source ?? "";
    find("#plot").replaceChildren(...(node?.curve && !this.quiz ? [plot(node.curve)] : []));
    find("#question").hidden = !question;
    find("#question b").textContent = question?.ask ?? "";
  }

  // What the user does

  go(move) {
    this.play(false);
    move(this.timeline);
    this.show();
  }

  play(on) {
    clearTimeout(this.timer);
    this.timer = null;
    find("#play").textContent = on ? "Pause" : "Play";
    if (!on) return;
    const { timeline } = this;
    if (timeline.now === timeline.last) timeline.goTo(0);
    else timeline.move(1, find("#skip").checked);
    this.show();
    const isOver = timeline.now === timeline.last || this.quiz?.question;
    if (isOver) this.play(false);
    else this.timer = setTimeout(() => this.play(true), find("#speed").value);
  }

  select(node, byName) {
    const [before, hadFocus] = [this.selected, find("aside").contains(document.activeElement)];
    this.selected = node === before && !byName ? null : node;
    if (byName) this.camera.reveal([this.figure.placeOf(node.index)], this.chosenScale);
    this.paint();
    find("aside").scrollTop = 0;
    if (hadFocus)
      (this.selected
        ? find("#close")
        : (this.figure.elementOf(before.index) ?? find("#next"))
      ).focus({ preventScroll: true });
  }

  search(input) {
    const wanted = input.value.trim().toLowerCase();
    const names = (node) =>
      [node.name, node.name.replace(/\[\d+\]/, "")].map((name) => name.toLowerCase());
    const node =
      this.panel.named.get(input.value.trim()) ??
      this.timeline.nodes.find((node) => names(node).includes(wanted));
    input.setCustomValidity(node || !wanted ? "" : "No node on this page has that name.");
    input.reportValidity();
    if (!node) return;
    this.select(node, true);
    find("#details .why")?.setAttribute("open", "");
  }

  answer() {
    const input = find("#question input");
    if (this.quiz.answer(input.value)) this.timeline.move(1);
    if (!this.quiz.waiting.length) this.timeline.reach(this.timeline.last);
    else this.timeline.reach(this.quiz.limit);
    input.value = "";
    this.show();
    (this.quiz.question ? input : find("#back")).focus();
  }

  tellNotebook(message) {
    if (window !== top) parent.postMessage(message, "*");
  }

  listen() {
    const { camera } = this;
    const move = (direction) => () =>
      this.go((timeline) => timeline.move(direction, find("#skip").checked));
    const actions = {
      back: move(-1),
      next: move(1),
      into: () =>
        this.go((timeline) => timeline.into(this.figure.unitOf?.get(this.selected?.index)?.index)),
      out: () => this.quiz || this.go((timeline) => timeline.out()),
      "to-backward": () =>
        this.go((timeline) =>
          timeline.reach(timeline.frames.findIndex((frame) => "input" in frame)),
        ),
      play: () => this.play(!this.timer),
      "zoom-in": () => camera.zoom(1.3),
      "zoom-out": () => camera.zoom(1 / 1.3),
      fit: () => (camera.fit(this.figure.size, true), this.userMoved()),
      follow: () => (this.follow(!this.following), this.show()),
      theme: () => document.documentElement.classList.toggle("dark"),
    };
    const keys = {
      ArrowLeft: actions.back,
      ArrowRight: actions.next,
      ArrowDown: actions.into,
      ArrowUp: actions.out,
      Home: () => this.go((timeline) => timeline.goTo(0)),
      End: () => this.go((timeline) => timeline.goTo(Infinity)),
      " ": actions.play,
      "+": actions["zoom-in"],
      "=": actions["zoom-in"],
      "-": actions["zoom-out"],
      0: actions.fit,
      f: actions.follow,
      b: actions["to-backward"],
      "/": () => find("#search").focus(),
    };
    const pans = {
      ArrowLeft: [80, 0],
      ArrowRight: [-80, 0],
      ArrowUp: [0, 80],
      ArrowDown: [0, -80],
    };
    const takesKeys = (target) =>
      target.matches("input:not(#scrub), select, textarea, summary, .controls *");

    for (const [id, action] of Object.entries(actions))
      find(`#${id}`).addEventListener("click", action);
    find("#scrub").addEventListener("input", ({ target }) =>
      this.go((timeline) => timeline.goTo(Number(target.value))),
    );
    find("#row").addEventListener("change", ({ target }) =>
      this.load(this.data, Number(target.value)),
    );
    find("#search").addEventListener("change", ({ target }) => this.search(target));
    find("#search").addEventListener("focus", () =>
      find("#names").replaceChildren(...this.timeline.nodes.map((node) => new Option(node.name))),
    );
    find("#question button").addEventListener("click", () => this.answer());
    find("#graph").addEventListener("focusin", ({ target }) => {
      if (target.dataset.node && target.matches(":focus-visible"))
        camera.reveal([this.figure.placeOf(Number(target.dataset.node))], this.chosenScale);
    });
    addEventListener("keydown", (event) => {
      const { target, shiftKey } = event;
      const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (key === "Escape") this.selected ? this.select(null) : this.tellNotebook("leave");
      else if (key === "Enter" && shiftKey) this.tellNotebook("run");
      else if (key === "Enter" && target.matches("#question input")) this.answer();
      else if (key === "Enter" && target.matches("[role=button], [role=link]"))
        target.dispatchEvent(new Event("click"));
      else if (takesKeys(target) || !this.timeline || find("#player").hidden) return;
      else if (shiftKey && key in pans) camera.pan(...pans[key]);
      else if (key in keys) keys[key]();
      else return;
      event.preventDefault();
    });
    // Firefox presses a button when Space comes up, whatever became of its going down.
    addEventListener(
      "keyup",
      (event) => event.key === " " && !takesKeys(event.target) && event.preventDefault(),
    );

    const dark = matchMedia("(prefers-color-scheme: dark)");
    (dark.onchange = () => document.documentElement.classList.toggle("dark", dark.matches))();
    addEventListener(
      "message",
      ({ data }) =>
        typeof data?.dark === "boolean" &&
        document.documentElement.classList.toggle("dark", data.dark),
    );
    this.tellNotebook("theme");
    document.body.classList.toggle("embedded", window !== top);
    new ResizeObserver(() => {
      camera.resized();
      if (!this.timeline || !camera.room.width) return;
      this.figure.arrange(camera.room);
      if (!this.movedByUser) this.home(false);
      this.movedByUser ? this.paint() : this.show(false);
    }).observe(find("main"));
  }
}

const data = JSON.parse(find("#data").textContent);
const player = new Player();
if (data.scenes) player.load(data);
