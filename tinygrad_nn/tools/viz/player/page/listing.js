// One level of a program: a row for each line or call, with what it made and that result's gradient.

class Listing {
  static MOST_ARRAYS = 3;
  static GUTTER = 64;
  /** @type {ArrayView[]} */
  views = [];
  arcs = svg("svg", { id: "arcs", "aria-hidden": "true" });

  /** @param {ProgramPlayer} program @param {LevelData} level */
  constructor(program, level) {
    this.program = program;
    this.level = level;
    // The levels around it count too, so that a gradient that has faded there looks faint here.
    const levels = [level, ...program.waysTo(level.parent).map((way) => way.level)];
    const shown = levels.flatMap(({ given, rows }) => [...given, ...rows.flatMap((x) => x.made)]);
    this.scale = new SizeScale(shown.map((array) => program.arrays[array]));

    const given = level.given.map((array) => this.drawGiven(array));
    const rows = level.rows.map((row, place) => this.drawRow(row, place));
    /** The given arrays and then the rows, as `uses` numbers them. */
    this.elements = [...given, ...rows];
    const lines = rows.flatMap((element, place) => {
      const { file } = level.rows[place];
      return [file && html("div", { class: "step turn" }, file), ...this.drawTurns(place), element];
    });
    const line = level.line !== null && this.drawAround(...level.line);
    this.body = html("div", { id: "rows" }, this.arcs, given, line, lines);
    const hasFactors = level.rows.some((row) => row.factors);
    find("#listing").classList.toggle("has-factors", hasFactors);
    find("#listing").replaceChildren(this.drawHeading(), this.body);
    this.drawArcs();
  }

  drawHeading() {
    const { file } = this.level;
    return html(
      "div",
      { class: "step columns" },
      html("span", { class: "dot-column" }, "uses"),
      html("span", { class: "code" }, file ? `${file}, as it ran` : "its parts, as they ran"),
      html(
        "span",
        { class: "array" },
        html("span", {}, "what it made"),
        html("span", {}, "its gradient"),
        this.scale.drawAxis(),
      ),
    );
  }

  /** @param {ArrayIndex} array */
  drawGiven(array) {
    const { name } = this.program.arrays[array];
    const text = html("span", { class: "code" }, html("small"), html("span", {}, `given ${name}`));
    const arrays = html("span", { class: "arrays" }, this.drawArray(array, false));
    return html("div", { class: "step given" }, text, arrays);
  }

  /** @param {number} place */
  drawTurns(place) {
    const { turns, indent } = this.level.rows[place];
    // A loop of one line needs its heading only once.
    const isAlone = this.level.rows[place - 1]?.line === this.level.rows[place].line;
    return turns
      .slice(0, isAlone ? -1 : undefined)
      .map(([line, , code], i) =>
        this.drawAround(line, code.split("\n")[0], indent - turns.length + i),
      );
  }

  /** The line that the next rows are in. @param {number} line @param {string} code */
  drawAround(line, code, indent = 0) {
    const text = html("span", { style: `padding-left: ${2 * indent}ch` }, code);
    const heading = html("span", { class: "code" }, html("small", {}, String(line)), text);
    return html("div", { class: "step turn" }, heading);
  }

  /** @param {RowData} row @param {number} place */
  drawRow(row, place) {
    const { program } = this;
    const turns = row.turns.map(([, number]) => number).join(".");
    const reads = row.reads.filter((array) => !this.isInCode(row, array, /#\d+$/)).map(arrayLink);
    const text = html(
      "span",
      { style: `padding-left: ${2 * row.indent}ch` },
      turns && html("em", {}, `turn ${turns}`),
      row.code ?? row.title,
      reads.length > 0 && html("span", { class: "reads" }, "reads ", reads),
    );
    const number = html("small", {}, row.line !== undefined && String(row.line));
    const code = html("span", { class: "code", ondblclick: () => act("into") }, number, text);
    code.addEventListener("click", ({ target }) => {
      const isOnALink = target instanceof Element && target.matches("[role=link]");
      if (!isOnALink) program.choose(place);
    });
    const ways = program.waysTo(program.program.marked ?? null);
    const isMarked = ways.some((way) => way.level === this.level && way.place === place);
    const attributes = { class: isMarked ? "step has-mark" : "step", tabindex: -1 };
    return html("div", attributes, code, this.drawMade(row, place));
  }

  /**
   * Whether a row's code has the name of an array.
   * @param {RowData} row
   * @param {ArrayIndex} array
   * @param {RegExp} ending What the code may spell otherwise.
   */
  isInCode({ code }, array, ending) {
    return code?.includes(this.program.arrays[array].name.replace(ending, ""));
  }

  /** Whether what a row made needs its names, as its code does not tell. @param {RowData} row */
  needsNames(row) {
    if (row.made.length !== 1) return true;
    const [array] = row.made;
    const isList = cellsOf({ array }).length > 1;
    return !this.isInCode(row, array, isList ? /(\[\d+\])*(#\d+)?$/ : /#\d+$/);
  }

  /**
   * The arrays that a row has room for. "And 1 more" would take the room of one.
   * @param {RowData} row
   */
  static shownOf({ made }) {
    return made.length > Listing.MOST_ARRAYS + 1 ? made.slice(0, Listing.MOST_ARRAYS) : made;
  }

  /** @param {RowData} row @param {number} place */
  drawMade(row, place) {
    const shown = Listing.shownOf(row);
    const more = row.made.length - shown.length;
    const isNamed = this.needsNames(row);
    const factors = new Map(row.factors);
    const showAll = () => asking.ask({ row: this.program.placeOf(place) });
    return html(
      "span",
      { class: "arrays" },
      shown.map((array) => this.drawArray(array, isNamed, factors.get(array))),
      more > 0 && html("small", {}, link(`and ${more} more`, showAll)),
    );
  }

  /** @param {ArrayIndex} array @param {boolean} isNamed @param {string} [factor] */
  drawArray(array, isNamed, factor) {
    const view = new ArrayView(array, this.scale, { isNamed, factor });
    this.views.push(view);
    return view.element;
  }

  /** An arc runs from each row to each that it uses. The longer it is, the wider it swings. */
  drawArcs() {
    const { given, rows } = this.level;
    const x = Listing.GUTTER - 10;
    const ys = this.elements.map((element) => element.offsetTop + 15);
    const dots = ys.map((cy) => svg("circle", { cx: x, cy, r: 4 }));
    const arcs = rows.flatMap(({ uses }, place) =>
      uses.map((from) => {
        const to = given.length + place;
        const swing = x - (x + 10) * (1 - 1 / (to - from) ** 0.6);
        const d = `M${x},${ys[from]}C${swing},${ys[from]} ${swing},${ys[to]} ${x},${ys[to]}`;
        return svg("path", { d, "data-from": from, "data-to": to });
      }),
    );
    this.arcs.replaceChildren(...arcs, ...dots);
    this.paintPlace();
  }

  paint() {
    this.paintPlace();
    const { cell } = asking;
    for (const view of this.views) view.paint(stepReached(), cell);
  }

  /** Bring out the current row, and those that it uses. */
  paintPlace() {
    const { place } = this.program;
    const current = place < 0 ? -1 : this.level.given.length + place;
    const used = this.level.rows[place]?.uses ?? [];
    this.elements.forEach((element, i) => {
      element.classList.toggle("active", i === current);
      element.classList.toggle("involved", used.includes(i));
    });
    for (const arc of this.arcs.querySelectorAll("path")) {
      setClasses(arc, arc.dataset.to === String(current) && "active");
    }
  }

  /** Scroll as little as shows the current row. */
  reveal() {
    const element = this.elements[this.level.given.length + Math.max(0, this.program.place)];
    const view = find("#listing");
    const above = this.program.place < 0 ? 0 : element.offsetTop - 30;
    const below = element.offsetTop + element.offsetHeight + this.body.offsetTop + 8;
    view.scrollTop = Math.min(above, Math.max(view.scrollTop, below - view.clientHeight));
  }
}
