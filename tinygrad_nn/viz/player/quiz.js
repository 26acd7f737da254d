// Asks for each local derivative and gradient before the player shows it.

class Quiz {
  constructor(timeline) {
    const ask = (frame) => (frame.quiz ?? []).map((question) => ({ ...question, frame, tries: 0 }));
    Object.assign(this, {
      timeline,
      waiting: timeline.frames.flatMap(ask),
      mistakes: [],
      feedback: "",
    });
    this.count = this.waiting.length;
  }

  // The last frame that may be shown.
  get limit() {
    return this.waiting.length ? this.waiting[0].frame.index - 1 : this.timeline.last;
  }

  get question() {
    return this.timeline.now === this.limit ? this.waiting[0] : undefined;
  }

  // Read 0.5, −.5, 1/2 or 5e-1, with how far its last digit could be off by rounding.
  static read(text) {
    const parts = text
      .replace(/[−–]/g, "-")
      .replace(/\s/g, "")
      .replace(/^\((.*)\)$/, "$1")
      .split("/");
    const found = parts.map((part) => /^[-+]?(?=\.?\d)(\d*)\.?(\d*)(?:e([-+]?\d+))?$/i.exec(part));
    if (parts.length > 2 || found.includes(null) || Number(parts[1]) === 0) return null;
    const [, , decimals, exponent = 0] = found[0];
    return parts.length > 1
      ? { number: parts[0] / parts[1], slack: 0 }
      : { number: Number(parts[0]), slack: 0.5 * 10 ** (exponent - decimals.length) };
  }

  // Rounding is sensible if it keeps about two digits. Working from rounded numbers may add a little.
  static matches({ number, slack }, answer) {
    return (
      Math.abs(number - answer) <=
      Math.min(slack, 0.05 * Math.abs(answer)) + 2e-3 * Math.abs(answer) + 1e-12
    );
  }

  // Returns true if the frame can now be shown.
  answer(text) {
    const [question, given] = [this.question, Quiz.read(text)];
    if (!given) {
      this.feedback = "Type a number, such as -0.5 or 1/2.";
      return false;
    }
    const isRight = Quiz.matches(given, question.answer);
    if (!isRight && ++question.tries === 1) {
      const [, kind, hint] = question.slips.find(([number]) => Quiz.matches(given, number)) ?? [
        0,
        "another slip",
        question.hint,
      ];
      this.mistakes.push(
        `${question.ask}: ${kind}. You gave ${text.trim()}, and it is ${question.shown}.`,
      );
      this.feedback = `Not yet. ${hint}`;
      return false;
    }
    this.feedback = `${isRight ? "Right:" : "No:"} ${question.ask} = ${question.shown}.`;
    this.waiting.shift();
    return this.waiting[0]?.frame !== question.frame;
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
