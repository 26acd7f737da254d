// Practice: the quiz of a seed and a level.

import { find, findAs, notify, relink, reporting } from "./dom.js";
import { showPage } from "./frames.js";
import { ask } from "./python.js";

/** @implements {Activity} */
export class PracticeActivity {
  /** @type {Exercise | null} */
  exercise = null;

  /** @param {HTMLElement} section */
  constructor(section) {
    this.section = section;
    this.seed = findAs(section, "#seed", HTMLInputElement);
    this.level = findAs(section, "#level", HTMLSelectElement);
    const follow = reporting(() => {
      if (!this.seed.checkValidity())
        notify(`A seed is a whole number from 0 to ${this.seed.max}.`);
      const seed = this.seed.checkValidity() ? this.seed.valueAsNumber : this.exercise?.seed;
      return this.show({ seed: seed ?? 1, level: Number(this.level.value) });
    });
    this.seed.onchange = this.level.onchange = follow;
    find("#another", section).onclick = () => {
      this.seed.valueAsNumber = (this.seed.valueAsNumber + 1) % (Number(this.seed.max) + 1);
      follow();
    };
  }

  /** @param {Link | null} link */
  async open(link) {
    if (this.exercise && !link) return;
    const before = this.exercise;
    const { seed, level } = link ?? { seed: 1, level: 1 };
    if (![seed, level].every(Number.isInteger)) throw new Error("it holds no exercise");
    await this.show({ seed: Number(seed), level: Number(level) }).catch((error) => {
      this.choose(before);
      throw error;
    });
  }

  /** @param {Exercise | null} exercise */
  choose(exercise) {
    this.exercise = exercise;
    this.seed.value = String(exercise?.seed ?? 1);
    this.level.value = String(exercise?.level ?? 1);
  }

  /** @param {Exercise} exercise */
  async show(exercise) {
    this.choose(exercise);
    relink(this.section);
    const { page } = await ask("quiz", exercise);
    const frame = showPage(find(".stage", this.section), page, { title: "The quiz" });
    // By keyboard, the box for the answer would be twenty stops away.
    frame.addEventListener("load", () => {
      if (!document.activeElement?.matches(":is(a, #another):focus-visible")) return;
      frame.contentDocument?.forms.namedItem("question")?.querySelector("input")?.focus();
    });
  }

  link() {
    return this.exercise;
  }

  async recording() {
    if (!this.exercise) throw new Error("There is no quiz to save yet.");
    const name = `quiz-${this.exercise.seed}-level-${this.exercise.level}.html`;
    return { name, ...(await ask("quiz", this.exercise)) };
  }
}
