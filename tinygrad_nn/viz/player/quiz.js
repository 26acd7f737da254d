// The quiz: reading a number as people type it, marking it, and asking the next question.

/** @typedef {{ number: number, slack: number }} Typed Rounding could have moved it by `slack`. */

/** Reads 0,25, 1 1/2, ¼, 25% or 3 × 0.19. The sliders' boxes use it too. */
class NumberReader {
  static NUMERAL = /\.?\d[\d.,]*(?:e[-+]?\d+)?%?/;
  static TOKEN = new RegExp(`${NumberReader.NUMERAL.source}|\\p{L}+|\\S`, "gu");
  /** @type {Map<string, (x: number) => number>} */
  static FUNCTIONS = new Map(
    Object.entries({
      sqrt: Math.sqrt,
      "√": Math.sqrt,
      exp: Math.exp,
      log: Math.log,
      ln: Math.log,
      sin: Math.sin,
      cos: Math.cos,
      tanh: Math.tanh,
    }),
  );
  static CONSTANTS = new Map(Object.entries({ e: Math.E, pi: Math.PI, π: Math.PI }));

  /**
   * @param {string} text
   * @returns {Typed | string} A string says why it cannot be read.
   */
  static read(text) {
    try {
      return new NumberReader(NumberReader.plain(text)).whole();
    } catch (error) {
      if (error instanceof SyntaxError) return error.message;
      if (error instanceof RangeError) return "That is nested too deeply.";
      throw error;
    }
  }

  /** @param {string} text */
  static plain(text) {
    return text
      .replace(/^.*[=≈~]/, "") // of "x.grad = 2 · 3 = 6", the last side
      .replace(/[⁻⁺]?[⁰¹²³⁴-⁹]+/g, "^$&")
      .replace(/(?:(?<![\d.,])(\d+)\s*)?([¼-¾⅐-⅞])/g, (_, whole, part) => `(${whole ?? 0}+${part})`)
      .normalize("NFKC")
      .toLowerCase()
      .replace(/[−‐‑‒–—]/g, "-")
      .replace(/[÷∕⁄]/g, "/")
      .replace(/\*\*/g, "^")
      .replace(/[×·⋅∙∗]|(?<=[\d)]\s*)x(?=\s*[-\d.(])/g, "*")
      .replace(/[[{]/g, "(")
      .replace(/[\]}]/g, ")")
      .replace(/(?<=\d)[ '’](?=\d{3}(?![\d/]))|(?<=\d)\s+(?=%)|[.\s]+$/g, "")
      .replace(/(?<![\d.,/^])(\d+)\s+(\d+\s*\/\s*\d+)(?![\d.,])/g, "($1+$2)")
      .replace(/^([-+\s]*[\d.,]+)\s*\*\s*10\^\(?([-+]?\d+)\)?$/, "$1e$2")
      .replace(/(?<![\d.]),(?=\d)/g, "0,");
  }

  /** @param {string} token @returns {Typed} */
  static numeral(token) {
    const [digits, exponent = "0"] = token.replace("%", "").split("e");
    let plain = digits.replace(",", ".");
    if (/^[1-9]\d{0,2},\d{3}$/.test(digits)) {
      const whole = digits.replace(",", "");
      throw new SyntaxError(`The comma in ${digits} is ambiguous: type ${whole} or ${plain}.`);
    }
    if (/^\d{1,3}(,\d{3})+(\.\d*)?$/.test(digits) && digits[0] !== "0") {
      plain = digits.replaceAll(",", "");
    } else if (/^\d{1,3}(\.\d{3})+,\d+$/.test(digits)) {
      plain = digits.replaceAll(".", "").replace(",", ".");
    }
    const power = Number(exponent) - (token.endsWith("%") ? 2 : 0);
    if (!/^\d*\.?\d*$/.test(plain))
      throw new SyntaxError(`${token} has too many points or commas.`);
    const number = Number(`${plain}e${power}`);
    const [, decimals = ""] = plain.split(".");
    return { number, slack: 0.5 * 10 ** (power - decimals.length) };
  }

  /** @param {string} text */
  constructor(text) {
    /** @type {string[]} Those still to be read. */
    this.tokens = [...(text.match(NumberReader.TOKEN) ?? [])];
  }

  /** A lone number may have been rounded. Arithmetic is taken as exact. @returns {Typed} */
  whole() {
    if (!this.tokens.length) throw new SyntaxError("Type a number, such as -0.5 or 1/2.");
    const [first, ...others] = this.tokens.filter((token) => !"+-()".includes(token));
    const number = this.sum();
    if (this.tokens.length) throw NumberReader.stray(this.tokens[0]);
    if (!Number.isFinite(number)) {
      throw new SyntaxError("That is no finite number: it divides by 0, is undefined or is huge.");
    }
    const isLone = !others.length && NumberReader.NUMERAL.test(first);
    return { number, slack: isLone ? NumberReader.numeral(first).slack : 0 };
  }

  /** @param {string | undefined} token */
  static stray(token) {
    if (token === undefined) return new SyntaxError("A number is missing at the end.");
    if (NumberReader.NUMERAL.test(token)) {
      return new SyntaxError(`A sign such as + or × is missing before ${token}.`);
    }
    if (/\p{L}/u.test(token)) return new SyntaxError(`Type a number in place of “${token}”.`);
    return new SyntaxError(`“${token}” cannot stand there.`);
  }

  /** Pass the next token, if it is this one. @param {string} token */
  take(token) {
    return this.tokens[0] === token && Boolean(this.tokens.shift());
  }

  /** @returns {number} */
  sum() {
    let total = this.product();
    while (["+", "-"].includes(this.tokens[0])) total += this.product(); // with its sign
    return total;
  }

  product() {
    let product = this.signed();
    let hasDivided = false;
    for (;;) {
      const isImplied = /^[(√\p{L}]/u.test(this.tokens[0] ?? "");
      if (isImplied || this.take("*")) product *= this.signed();
      else if (this.take("/")) [product, hasDivided] = [product / this.signed(), true];
      else return product;
      if (isImplied && hasDivided) {
        throw new SyntaxError("It is unclear where the divisor ends: add brackets.");
      }
    }
  }

  /** @returns {number} */
  signed() {
    if (this.take("-")) return -this.signed();
    if (this.take("+")) return this.signed();
    const base = this.atom();
    return this.take("^") ? base ** this.signed() : base;
  }

  /** @returns {number} */
  atom() {
    const token = this.tokens.shift();
    if (token === "(") {
      const inside = this.sum();
      if (this.take(")")) return inside;
      if (this.tokens.length) throw NumberReader.stray(this.tokens[0]);
      throw new SyntaxError("A bracket is never closed.");
    }
    if (token && NumberReader.NUMERAL.test(token)) return NumberReader.numeral(token).number;
    const named =
      NumberReader.CONSTANTS.get(token ?? "") ??
      NumberReader.FUNCTIONS.get(token ?? "")?.(this.atom());
    if (named === undefined) throw NumberReader.stray(token);
    return named;
  }
}

/** @typedef {{ isRight: boolean, slip?: string | null, hint?: string }} Verdict */

/** Marks one learner's answers. Python gave each working, and this only puts numbers into it. */
class Marker {
  /** @type {Map<string, { exact: number, typed: number }>} What was accepted, by its symbol. */
  accepted = new Map();

  /** @param {number} a @param {number} b */
  static isSame = (a, b) => a.toPrecision(4) === b.toPrecision(4);

  /**
   * All that a working can give: with exact numbers, with the page's, or with the learner's own.
   * @param {Working} working
   * @param {QuestionData} question
   */
  results(working, { numbers }) {
    /** @param {number | string} factor */
    const choices = (factor) => {
      if (typeof factor === "number") return [factor];
      const [exact, shown] = numbers[factor];
      const own = this.accepted.get(factor);
      return own && Marker.isSame(own.exact, exact) ? [exact, shown, own.typed] : [exact, shown];
    };
    const products = working.map((term) =>
      term.map(choices).reduce((left, right) => left.flatMap((a) => right.map((b) => a * b))),
    );
    return products.reduce((left, right) => left.flatMap((a) => right.map((b) => a + b)));
  }

  /**
   * How well a typed number fits a working. Rounding is sensible if it keeps about two digits,
   * and rounding along the way adds a little.
   * @param {Typed} typed
   * @param {Working} working
   * @param {QuestionData} question
   */
  fit({ number, slack }, working, question) {
    const gap = Math.min(...this.results(working, question).map((x) => Math.abs(x - number)));
    const size = Math.abs(number);
    const rounding = Math.min(slack, 0.05 * size) + 1e-9 * size;
    return {
      gap,
      isExact: gap <= 1e-9 * size,
      isRounded: gap <= rounding,
      isNear: gap <= rounding + 2e-3 * size,
      isClose: !Number.isInteger(number) && gap <= Math.max(slack, 0.05 * size),
    };
  }

  /**
   * Slips are tried first. A `slip` of null means that nothing is held against the learner.
   * @param {Typed} typed
   * @param {QuestionData} question
   * @returns {Verdict}
   */
  mark(typed, question) {
    if (Marker.isSame(typed.number, question.answer)) return { isRight: true };
    const right = this.fit(typed, question.working, question);
    const slip = question.slips
      .map(([working, name, hint]) => ({ name, hint, ...this.fit(typed, working, question) }))
      .filter(({ isNear }) => isNear)
      .sort((a, b) => a.gap - b.gap)
      .at(0);
    const isPlainSlip = slip?.isExact && !right.isExact;
    if (slip?.isRounded && right.isNear && !isPlainSlip) {
      const hint = "Rounded like that, it could also be a slip. Keep more digits.";
      return { isRight: false, slip: null, hint };
    }
    if (slip && !(right.isNear && right.gap < slip.gap)) {
      const hint = right.isNear ? `${slip.hint} If you rounded, keep more digits.` : slip.hint;
      return { isRight: false, slip: slip.name, hint };
    }
    if (right.isNear) return { isRight: true };
    if (right.isClose) {
      return { isRight: false, slip: null, hint: "That is close. Check it, and keep more digits." };
    }
    return { isRight: false, slip: "another slip", hint: question.hint };
  }
}

/** @typedef {{ answers: string[], draft: string }} Attempt All that was typed, in order. */

/** Asks for each local derivative and gradient of one row, before the player shows it. */
class Quiz {
  /** @type {string[]} */
  mistakes = [];
  feedback = "";
  marker = new Marker();
  /** @type {{ last?: number, wasExcused?: boolean, wasWrong?: boolean }} At this question. */
  tries = {};

  /** @param {Timeline} timeline @param {number} row */
  constructor(timeline, row) {
    this.timeline = timeline;
    this.key = `quiz ${pageKey()} ${row}`;
    this.waiting = timeline.frames
      .filter((frame) => frame.phase === "backward")
      .flatMap((frame) => (frame.quiz ?? []).map((question) => ({ ...question, frame })));
    this.count = this.waiting.length;
    /** @type {Attempt} */
    this.attempt = lastingMemory.recall(this.key) ?? { answers: [], draft: "" };
    for (const text of this.attempt.answers) this.mark(text);
  }

  /** The last frame that may be shown. */
  get limit() {
    return this.waiting.length ? this.waiting[0].frame.index - 1 : this.timeline.last;
  }

  get question() {
    return this.timeline.now === this.limit ? this.waiting.at(0) : undefined;
  }

  /** @param {string} text What is in the box. */
  keepDraft(text) {
    this.attempt.draft = text;
    lastingMemory.keep(this.key, this.attempt);
  }

  /** The box keeps its text until the question changes. @param {string} text */
  answer(text) {
    const { question } = this;
    if (!question) return;
    this.mark(text);
    this.attempt.answers.push(text);
    this.keepDraft(question === this.waiting[0] ? text : "");
  }

  /**
   * A first wrong answer gets a hint, and a second gets the answer.
   * @param {string} text
   */
  mark(text) {
    const question = this.waiting.at(0);
    if (!question) return;
    const { ask, shown, symbol, answer } = question;
    const typed = NumberReader.read(text);
    if (typeof typed === "string") {
      this.feedback = typed;
      return;
    }
    const { isRight, slip, hint } = this.marker.mark(typed, question);
    const isRepeated = typed.number === this.tries.last; // as when Enter is pressed twice
    this.tries.last = typed.number;
    if (isRight) {
      this.marker.accepted.set(symbol, { exact: answer, typed: typed.number });
      const isRounded = !Marker.isSame(typed.number, answer);
      this.moveOn(`Right: ${ask} = ${shown}.${isRounded ? " Your rounding is fine." : ""}`);
    } else if (isRepeated || (slip === null && !this.tries.wasExcused)) {
      this.tries.wasExcused ||= slip === null;
      this.feedback = `Not yet. ${hint}`;
    } else if (this.tries.wasWrong) {
      this.moveOn(`No: ${ask} = ${shown}, and you gave ${text.trim()}.`);
    } else {
      this.tries.wasWrong = true;
      const name = slip ?? "another slip";
      this.mistakes.push(`${ask}: ${name}. You gave ${text.trim()}, and it is ${shown}.`);
      this.feedback = `Not yet. ${slip ? hint : question.hint}`;
    }
  }

  /** @param {string} feedback */
  moveOn(feedback) {
    this.feedback = feedback;
    this.waiting.shift();
    this.tries = {};
  }

  /**
   * The mistakes wait until the end, since they give answers away.
   * @param {() => void} reload
   * @returns {Child[]}
   */
  report(reload) {
    const { count, waiting, mistakes, attempt, key } = this;
    /** @param {Attempt} other */
    const changeTo = (other) => {
      lastingMemory.keep(`earlier ${key}`, attempt);
      lastingMemory.keep(key, other);
      reload();
    };
    const earlier = lastingMemory.recall(`earlier ${key}`);
    const way = attempt.answers.length
      ? link("Start again", () => changeTo({ answers: [], draft: "" }))
      : earlier?.answers.length > 0 && link("Undo starting again", () => changeTo(earlier));
    const score = waiting.length
      ? `${count - waiting.length} of ${count} answered. `
      : `${count - mistakes.length} of ${count} right at the first try. `;
    return [
      html("h2", {}, "Your quiz"),
      html("p", { class: "score" }, score, way),
      ...(waiting.length ? [] : mistakes).map((line) => html("p", { class: "blocked" }, line)),
    ];
  }
}
