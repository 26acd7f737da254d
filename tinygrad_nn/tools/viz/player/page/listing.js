// One level of a program: a row for each line or call, with what it made and that result's gradient.

class Listing {
  static MOST_ARRAYS = 3;
  static GUTTER = 64;
  /** @type {(() => void)[]} Each draws one array's gradient, if it has changed. */
  painters = [];
  arcs = svg("svg", { id: "arcs", "aria-hidden": "true" });

  /** @param {ProgramPlayer} program @param {LevelData} level */
  constructor(program, level) {
    const { arrays } = program.program;
    this.program = program;
    this.level = level;
    const exponents = [...level.given, ...level.rows.flatMap((row) => row.made)]
      .map((array) => arrays[array].exponent)
      .filter((exponent) => exponent !== null);
    this.top = Math.ceil(Math.max(-300, ...exponents));
    this.bottom = Math.min(this.top - 2, Math.floor(Math.min(this.top, ...exponents)) - 1);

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
    find("#listing").replaceChildren(this.drawHeading(), this.body);
    this.drawArcs();
  }

  drawHeading() {
    const { file } = this.level;
    const ends = [this.bottom, this.top].map((power) =>
      html("span", {}, "10", html("sup", {}, String(power).replace("-", "−"))),
    );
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
        html("span", { class: "axis" }, ends[0], "size", ends[1]),
      ),
    );
  }

  /** @param {ArrayIndex} array */
  drawGiven(array) {
    const { name } = this.program.program.arrays[array];
    const text = html("span", { class: "code" }, html("small"), html("span", {}, `given ${name}`));
    return html("div", { class: "step given" }, text, this.drawArrays([array], false));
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
    const text = html("span", {}, code);
    text.style.paddingLeft = `${2 * indent}ch`;
    const heading = html("span", { class: "code" }, html("small", {}, String(line)), text);
    return html("div", { class: "step turn" }, heading);
  }

  /** @param {RowData} row @param {number} place */
  drawRow(row, place) {
    const { program } = this;
    const turns = row.turns.map(([, number]) => number).join(".");
    /** @param {ArrayIndex} array @param {RegExp} ending What the code may spell otherwise. */
    const isInCode = (array, ending) =>
      row.code?.includes(program.program.arrays[array].name.replace(ending, ""));
    const reads = row.reads.filter((a) => !isInCode(a, /#\d+$/)).map((array) => this.link(array));
    const text = html(
      "span",
      {},
      turns && html("em", {}, `turn ${turns}`),
      row.code ?? row.title,
      reads.length > 0 && html("span", { class: "reads" }, "reads ", reads),
    );
    text.style.paddingLeft = `${2 * row.indent}ch`;
    const code = html(
      "span",
      { class: "code", onclick: () => program.goTo(place), ondblclick: () => program.into() },
      html("small", {}, row.line !== undefined && String(row.line)),
      text,
    );
    const [first, ...others] = row.made;
    const isList = first !== undefined && program.inspector.cellsOf({ array: first }).length > 1;
    const ending = isList ? /(\[\d+\])*(#\d+)?$/ : /#\d+$/;
    const isNamed = others.length > 0 || (first !== undefined && !isInCode(first, ending));
    const ways = program.waysTo(program.program.marked ?? null);
    const isMarked = ways.some((way) => way.level === this.level && way.place === place);
    return html(
      "div",
      { class: isMarked ? "step has-mark" : "step" },
      code,
      this.drawArrays(row.made, isNamed, place),
    );
  }

  /** @param {ArrayIndex} array */
  link(array) {
    const { name } = this.program.program.arrays[array];
    return link(name || "its results", () => this.program.inspect({ array }));
  }

  /** @param {ArrayIndex[]} arrays @param {boolean} isNamed @param {number} [place] */
  drawArrays(arrays, isNamed, place) {
    const shown = arrays.slice(0, Listing.MOST_ARRAYS);
    const more = arrays.length - shown.length;
    const showAll = () => place !== undefined && this.program.goTo(place);
    return html(
      "span",
      { class: "arrays" },
      shown.map((array) => this.drawArray(array, isNamed)),
      more > 0 && html("small", {}, link(`and ${more} more`, showAll)),
    );
  }

  /** @param {ArrayIndex} index @param {boolean} isNamed */
  drawArray(index, isNamed) {
    const { program } = this;
    const array = program.program.arrays[index];
    const strips = new Strips(array, program.data.cells);
    const cells = strips.all.map((cell) => program.data.cells[cell]);
    /** @param {CellIndex} cell */
    const choose = (cell) => program.inspect({ cell });
    const gradient = html("span", { class: "gradient" });
    const size = html("span", { class: "size", onclick: () => program.inspect({ array: index }) });
    const others = [otherNumber(cells, 0), otherNumber(cells, 1)].map((x) =>
      html("span", { class: "others" }, x),
    );
    let painted = "";
    this.painters.push(() => {
      const reached = cells.filter((cell) => program.gradOf(cell)).length;
      const asked = program.subject && "cell" in program.subject ? program.subject.cell : -1;
      strips.marked = strips.all.find((cell) => cell === asked);
      if (painted === `${reached} ${strips.marked}`) return;
      painted = `${reached} ${strips.marked}`;
      const isWhole = reached === cells.length;
      const picture = reached > 0 && strips.draw((cell) => program.gradOf(cell), choose);
      gradient.replaceChildren(...present([picture]));
      others[1].style.visibility = isWhole ? "" : "hidden"; // it keeps its room, so no row moves
      size.replaceChildren(...(isWhole ? this.drawSize(array) : []));
    });
    const name = isNamed && array.name && html("small", {}, this.link(index));
    const values = strips.draw(([, value]) => value, choose);
    return html("span", { class: "array" }, name, html("span", {}, values), gradient, size, others);
  }

  /** @param {ArrayData} array */
  drawSize({ size, exponent }) {
    const bar = html("i");
    const share = exponent === null ? 0 : (exponent - this.bottom) / (this.top - this.bottom);
    bar.style.width = `${100 * share}%`;
    return [html("span", {}, bar), size];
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
    this.paint();
  }

  paint() {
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
    for (const painter of this.painters) painter();
  }

  reveal() {
    const element = this.elements[this.level.given.length + Math.max(0, this.program.place)];
    const view = find("#listing");
    const above = this.program.place < 0 ? 0 : element.offsetTop - 30;
    const below = element.offsetTop + element.offsetHeight + this.body.offsetTop + 8;
    view.scrollTop = Math.min(above, Math.max(view.scrollTop, below - view.clientHeight));
  }
}
