// The quiz: asking the next question, and keeping the learner's answers.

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
    if (text.trim() === "?") {
      if (!this.tries.wasWrong) this.mistakes.push(`${ask}: not answered. It is ${shown}.`);
      return this.moveOn(`${ask} = ${shown}.`);
    }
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
      this.feedback = `Not yet. ${hint}${isRepeated ? " To see the answer, type ?" : ""}`;
    } else if (this.tries.wasWrong) {
      this.moveOn(`No: ${ask} = ${shown}, and you gave ${text.trim()}.`);
    } else {
      this.tries.wasWrong = true;
      const name = slip ?? "a wrong answer";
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
