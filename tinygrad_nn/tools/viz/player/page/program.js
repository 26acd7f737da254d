// Steps backwards through a program, one level at a time. Its innermost steps open in the Player.

class ProgramPlayer {
  /** The row whose gradient was passed on last. At the top level, −1 is past the first row. */
  place = 0;
  /** Once the pass has ended, every gradient shows wherever the user looks. */
  isFinished = false;
  isInScene = false;
  /** @type {Subject | undefined} */
  subject;
  /** @type {Subject[]} */
  namesakes = [];
  /** @type {number | undefined} It is set while playing. */
  timer;

  /** @type {Record<string, () => void>} What each control does, by the Player's name for it. */
  actions = {
    next: () => this.next(),
    back: () => this.back(),
    into: () => this.into(),
    out: () => this.out(),
    first: () => this.restart(),
    "to-backward": () => this.restart(),
    last: () => this.finish(),
    play: () => (this.timer ? this.pause() : this.play()),
    close: () => this.inspect(undefined),
  };

  /** @param {PlayerData} data @param {ProgramData} program */
  constructor(data, program) {
    this.data = data;
    this.program = program;
    this.inspector = new Inspector(this);
    document.body.classList.add("program", "listing");
    this.level = program.levels[0];
    this.place = this.level.rows.length - 1;
    this.listing = new Listing(this, this.level);
    this.show();
    new ResizeObserver(() => this.listing.drawArcs()).observe(find("#listing"));
  }

  /** Go to what the page was made for. */
  begin() {
    const { opened, around, levels } = this.program;
    this.isFinished = around !== undefined;
    if (opened) {
      this.goTo(opened[1], levels[opened[0]]);
      this.into();
    }
    if (around === undefined) return;
    if (opened) this.inspect({ cell: around });
    else this.open({ cell: around });
  }

  get row() {
    return this.level.rows[Math.max(0, this.place)];
  }

  /**
   * Empty until every use of it has passed its share back.
   * @param {CellData} cell
   */
  gradOf([, , grad, firstUse]) {
    return this.isFinished || firstUse >= this.row.start ? grad : "";
  }

  /**
   * Do what a control asks, unless that is up to the open scene.
   * @param {string} action
   * @param {Player | undefined} player
   */
  handles(action, player) {
    if (action !== "play") this.pause();
    if (!this.isInScene || !player) {
      this.actions[action]?.();
      return true;
    }
    const { isDone, level, now } = player.timeline;
    const leaves = { out: level === 0, next: isDone, back: now === 0 };
    if (!Object.entries(leaves).some(([name, does]) => does && name === action)) return false;
    player.pause();
    this.goTo(this.place);
    if (action === "next") this.next();
    return true;
  }

  // Moving

  /** @param {number} place */
  goTo(place, level = this.level) {
    const isNew = level !== this.level || this.isInScene;
    this.level = level;
    this.place = place;
    this.isFinished ||= place < 0;
    this.isInScene = false;
    document.body.classList.add("listing");
    document.body.classList.remove("network");
    if (isNew) this.listing = new Listing(this, level);
    this.show();
  }

  /** Over this row. From a call's first row, that leads out to the row before the call. */
  next() {
    let { level, place } = this;
    while (place <= 0 && level.parent) {
      place = level.parent[1];
      level = this.program.levels[level.parent[0]];
    }
    this.goTo(Math.max(-1, place - 1), level);
  }

  back() {
    let { level, place } = this;
    while (place === level.rows.length - 1 && level.parent) {
      place = level.parent[1];
      level = this.program.levels[level.parent[0]];
    }
    this.isFinished = false;
    this.goTo(Math.min(level.rows.length - 1, place + 1), level);
  }

  into() {
    const { level, scene } = this.row;
    if (this.place < 0) return;
    if (level !== undefined) {
      this.goTo(this.program.levels[level].rows.length - 1, this.program.levels[level]);
    } else if (scene !== undefined) {
      this.isInScene = true;
      document.body.classList.remove("listing");
      paintPath(this);
      enterScene(this.data, scene);
    }
  }

  out() {
    const { parent } = this.level;
    if (parent) this.goTo(parent[1], this.program.levels[parent[0]]);
  }

  restart() {
    const [top] = this.program.levels;
    this.isFinished = false;
    this.goTo(top.rows.length - 1, top);
  }

  /** It stays in this level, so that all its gradients can be compared. */
  finish() {
    this.isFinished = true;
    this.goTo(this.level.parent ? this.place : -1);
  }

  /** @param {number} steps From the level's last row. */
  scrub(steps) {
    this.pause();
    this.isFinished = false;
    this.goTo(this.level.rows.length - 1 - steps);
  }

  pause() {
    clearTimeout(this.timer);
    this.timer = undefined;
    find("#play").textContent = "Play";
  }

  play() {
    find("#play").textContent = "Pause";
    if (this.place < 0) this.restart();
    else this.next();
    if (this.place < 0) this.pause();
    else this.timer = setTimeout(() => this.play(), Number(findSelect("#speed").value));
  }

  // Asking

  /** @param {Subject | undefined} subject @param {Subject[]} namesakes */
  inspect(subject, namesakes = []) {
    this.subject = subject;
    this.namesakes = namesakes;
    if (this.isInScene) this.goTo(this.place);
    this.listing.paint();
    this.paintPanel();
    find("aside").scrollTop = 0;
    find(subject ? "#close" : "#next").focus({ preventScroll: true });
  }

  /**
   * Go to the row that made it, and inspect it.
   * @param {Subject} subject
   * @param {Subject[]} namesakes
   */
  open(subject, namesakes = []) {
    const home = this.homeOf(subject);
    if (home) this.goTo(home[1], this.program.levels[home[0]]);
    this.inspect(subject, namesakes);
  }

  /**
   * A name that was set several times means the last in this level. The pass stays where it is.
   * @param {string} name
   */
  search(name) {
    const found = this.inspector.named(name);
    const isHere = (/** @type {Subject} */ each) =>
      this.waysTo(this.homeOf(each)).some(({ level }) => level === this.level);
    const subject = found.findLast(isHere) ?? found.at(-1);
    if (subject && this.isFinished) this.open(subject, found);
    else if (subject) this.inspect(subject, found);
    return Boolean(subject);
  }

  /** @param {Subject} subject */
  homeOf(subject) {
    const [cell] = this.inspector.cellsOf(subject).slice(-1);
    const [, , , , , home] = this.data.cells[cell];
    return home;
  }

  /** @param {Subject} subject */
  timeOf(subject) {
    return (
      this.waysTo(this.homeOf(subject))
        .map(({ level, place }) => level.rows[place].start)
        .at(-1) ?? -1
    );
  }

  /**
   * The rows that lead to a place, from the top level down.
   * @param {Place | null} at
   */
  waysTo(at) {
    const ways = [];
    for (; at; at = this.program.levels[at[0]].parent) {
      ways.unshift({ level: this.program.levels[at[0]], place: at[1] });
    }
    return ways;
  }

  /** @param {Subject} subject */
  whereIs(subject) {
    const titles = this.waysTo(this.homeOf(subject)).map(
      ({ level, place }) => level.rows[place].title,
    );
    return titles.join(" › ") || "made before these steps";
  }

  // Showing

  show() {
    this.listing.paint();
    this.listing.reveal();
    paintPath(this);
    paintRowCaption(this);
    this.paintPanel();
    const { rows, parent } = this.level;
    paintScrubber(rows.length - 1 - this.place, parent ? rows.length - 1 : rows.length);
    const canOpen = this.place >= 0 && (this.row.level ?? this.row.scene) !== undefined;
    find("#into").setAttribute("aria-disabled", String(!canOpen));
    find("#out").setAttribute("aria-disabled", String(!parent));
    find("#note").textContent = this.data.note ?? "";
  }

  paintPanel() {
    const { subject, inspector, row } = this;
    const hasMany = this.place >= 0 && row.made.length > Listing.MOST_ARRAYS;
    fillPanel("#details", subject ? inspector.details(subject, this.namesakes) : []);
    fillPanel("#results", hasMany && !subject ? inspector.row(row) : []);
  }
}
