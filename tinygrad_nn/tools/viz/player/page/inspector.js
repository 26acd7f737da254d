// The side panel of a program: one line, one variable or one Value, and why it has its gradient.

/** @typedef {{ cell: CellIndex, name?: string } | { array: ArrayIndex }} Subject */

class Inspector {
  static MOST_LISTED = 64;

  /** @param {ProgramPlayer} program */
  constructor(program) {
    this.program = program;
    this.cells = program.data.cells;
    this.arrays = program.program.arrays;
  }

  /**
   * All that has this name, in the order in which it was made.
   * @param {string} name
   * @returns {Subject[]}
   */
  named(name) {
    /** @param {string} text */
    const plain = (text) => text.replace(/[\s"']/g, "").replaceAll(",", "][");
    const [wanted, stem, index] = plain(name).match(/^(.*)\[(\d+)\]$/) ?? [plain(name)];
    /** @param {string} text Without its #2, a name means every time that it was set. */
    const isWanted = (text) => [plain(text), plain(text).replace(/#\d+$/, "")].includes(wanted);
    /** @param {string} text */
    const isInside = (text) => [".", "["].some((sign) => plain(text).startsWith(wanted + sign));
    /** @type {Map<CellIndex, Subject>} */
    const values = new Map();
    /** @type {Subject[]} */
    const lists = [];
    this.arrays.forEach((each, array) => {
      const { all } = new Strips(each, this.cells);
      const names = [each.name, ...each.strips.map(([row]) => row)];
      if (isWanted(each.name) && all.length === 1) values.set(all[0], { cell: all[0], name });
      else if (names.some(isWanted) || isInside(each.name)) lists.push({ array });
      for (const [row, , first, cells] of each.strips) {
        const cell = row && plain(row) === stem ? cells[Number(index) - first] : null;
        if (typeof cell === "number") values.set(cell, { cell, name });
      }
    });
    this.cells.forEach(([own], cell) => {
      if (isWanted(own) || plain(own).toLowerCase() === wanted) values.set(cell, { cell });
    });
    const found = values.size ? [...values.values()] : this.widest(lists);
    return found.sort((a, b) => this.program.timeOf(a) - this.program.timeOf(b));
  }

  /**
   * A level may show a part of a variable. Of those that overlap, keep the whole.
   * @param {Subject[]} subjects
   */
  widest(subjects) {
    const seen = new Set();
    const largestFirst = subjects.toSorted(
      (a, b) => this.cellsOf(b).length - this.cellsOf(a).length,
    );
    return largestFirst.filter((subject) => {
      const cells = this.cellsOf(subject);
      return !cells.every((cell) => seen.has(cell)) && cells.every((cell) => seen.add(cell));
    });
  }

  /** @param {Subject} subject */
  cellsOf(subject) {
    if ("cell" in subject) return [subject.cell];
    return new Strips(this.arrays[subject.array], this.cells).all;
  }

  /** @param {Subject} subject @param {Subject[]} namesakes @returns {Child[]} */
  details(subject, namesakes) {
    const { program } = this;
    const close = { id: "close", "aria-label": "Close", onclick: () => program.inspect(undefined) };
    const isReached = this.cellsOf(subject).every((cell) => program.gradOf(this.cells[cell]));
    const finish = link("Run the pass to its end", () => program.finish());
    return [
      html("button", close, "×"),
      ...("cell" in subject ? this.value(subject.cell, subject.name) : this.array(subject.array)),
      !isReached && html("p", {}, "Its gradient is not complete yet. ", finish, "."),
      namesakes.length > 1 && html("h3", {}, `This name has ${namesakes.length} meanings`),
      ...(namesakes.length > 1 ? namesakes.slice(0, Inspector.MOST_LISTED) : []).map((each) => {
        const show = () => program.open(each, namesakes);
        const [own] = "cell" in each ? this.cells[each.cell] : [this.arrays[each.array].name];
        const where = `${own}: ${program.whereIs(each)}`;
        return html("p", {}, each === subject ? html("b", {}, where) : link(where, show));
      }),
    ];
  }

  /** @param {CellIndex} cell @param {string | undefined} typed @returns {Child[]} */
  value(cell, typed) {
    const { program } = this;
    const [name, value, , , shares] = this.cells[cell];
    const grad = program.gradOf(this.cells[cell]);
    const where = program.whereIs({ cell });
    return [
      html("h2", {}, name),
      html(
        "p",
        { class: "equation" },
        sides([name, ...(typed ? [`= ${typed}`] : []), `= ${value}`]),
      ),
      otherNumber([this.cells[cell]], 0),
      html(
        "p",
        { class: "source" },
        link(where, () => program.open({ cell })),
      ),
      grad &&
        html("p", { class: "sum" }, `${name}.grad = ${grad}`, otherNumber([this.cells[cell]], 1)),
      grad && shares.length > 0 && html("h3", {}, "Why: a share for each use"),
      ...(grad && shares.length ? shareList(program.data, cell, openCell) : []),
    ];
  }

  /** @param {ArrayIndex} index @returns {Child[]} */
  array(index) {
    const { program } = this;
    const strips = new Strips(this.arrays[index], this.cells);
    /** @param {CellIndex} cell */
    const choose = (cell) => program.inspect({ cell });
    /** @param {CellData} cell */
    const gradOf = (cell) => program.gradOf(cell);
    const rows = strips.all.slice(0, Inspector.MOST_LISTED).map((cell) => {
      const each = this.cells[cell];
      const [name, value] = each;
      const grad = gradOf(each) ? [gradOf(each), otherNumber([each], 1)] : "–";
      return [link(name, () => choose(cell)), [value, otherNumber([each], 0)], grad];
    });
    const more = strips.all.length - rows.length;
    const pictures = [strips.draw(([, value]) => value, choose, 140, 200)];
    pictures.push(strips.draw(gradOf, choose, 140, 200));
    return [
      html("h2", {}, this.arrays[index].name || "Its results"),
      strips.all.length > 1 && table(["data", "grad"], [pictures]),
      table(["", "data", "grad"], rows),
      more > 0 && html("p", { class: "source" }, `Click a colour for the other ${more}.`),
    ];
  }

  /** @param {RowData} row @returns {Child[]} */
  row({ title, made }) {
    const links = made.map((array) =>
      html(
        "p",
        {},
        link(this.arrays[array].name || "its results", () => this.program.inspect({ array })),
      ),
    );
    return [html("h2", {}, `What ${title} made`), ...links];
  }
}
