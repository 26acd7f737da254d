// Asks for each local derivative and gradient before the player shows it.

/** @typedef {{ number: number, slack: number }} Typed Rounding could have moved it by `slack`. */

class Quiz {
  static NUMBER = /^[-+]?(?=\.?\d)\d*\.?(?<decimals>\d*)(?:e(?<exponent>[-+]?\d+))?$/i;
  /** @type {string[]} */
  mistakes = [];
  feedback = "";

  /** @param {Timeline} timeline */
  constructor(timeline) {
    this.timeline = timeline;
    this.waiting = timeline.frames
      .filter((frame) => frame.phase === "backward")
      .flatMap((frame) => (frame.quiz ?? []).map((question) => ({ ...question, frame, tries: 0 })));
    this.count = this.waiting.length;
  }

  /** The last frame that may be shown. */
  get limit() {
    return this.waiting.length ? this.waiting[0].frame.index - 1 : this.timeline.last;
  }

  get question() {
    return this.timeline.now === this.limit ? this.waiting.at(0) : undefined;
  }

  /**
   * Read 0.5, −.5, 1/2 or 5e-1.
   * @param {string} text
   * @returns {Typed | undefined}
   */
  static read(text) {
    const parts = text
      .replace(/[−–]/g, "-")
      .replace(/\s/g, "")
      .replace(/^\((.*)\)$/, "$1")
      .split("/");
    if (parts.length > 2 || !parts.every((part) => Quiz.NUMBER.test(part))) return undefined;
    const [number, divisor] = parts.map(Number);
    if (divisor === 0) return undefined;
    if (parts.length === 2) return { number: number / divisor, slack: 0 };
    const { decimals = "", exponent = "0" } = Quiz.NUMBER.exec(parts[0])?.groups ?? {};
    return { number, slack: 0.5 * 10 ** (Number(exponent) - decimals.length) };
  }

  /**
   * Rounding is sensible if it keeps about two digits. Working from rounded numbers adds a little.
   * @param {Typed} typed
   * @param {number} answer
   */
  static matches({ number, slack }, answer) {
    const size = Math.abs(answer);
    return Math.abs(number - answer) <= Math.min(slack, 0.05 * size) + 2e-3 * size + 1e-12;
  }

  /**
   * A first wrong answer gets a hint. After any other, the quiz moves on.
   * @param {string} text
   */
  answer(text) {
    const { question } = this;
    if (!question) return;
    const typed = Quiz.read(text);
    if (!typed) {
      this.feedback = "Type a number, such as -0.5 or 1/2.";
      return;
    }
    const isRight = Quiz.matches(typed, question.answer);
    question.tries += 1;
    if (!isRight && question.tries === 1) {
      const slip = question.slips.find(([answer]) => Quiz.matches(typed, answer));
      const [, name = "another slip", hint = question.hint] = slip ?? [];
      this.mistakes.push(
        `${question.ask}: ${name}. You gave ${text.trim()}, and it is ${question.shown}.`,
      );
      this.feedback = `Not yet. ${hint}`;
      return;
    }
    this.feedback = `${isRight ? "Right:" : "No:"} ${question.ask} = ${question.shown}.`;
    this.waiting.shift();
  }

  report() {
    const score = `${this.count - this.mistakes.length} of ${this.count} right at the first try.`;
    return [
      html("h2", {}, "Your quiz"),
      html("p", {}, score),
      ...this.mistakes.map((line) => html("p", { class: "blocked" }, line)),
    ];
  }
}
