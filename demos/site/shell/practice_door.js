// Practice: the quiz of a seed and a level.

import { find, findAs, reporting } from "./dom.js";
import { showPage } from "./frames.js";
import { ask } from "./python.js";
import { places } from "./store.js";

/** @implements {Door} */
export class PracticeDoor {
  /** @type {{ seed: number, level: number } | null} */
  exercise = null;

  /** @param {HTMLElement} section */
  constructor(section) {
    this.section = section;
    this.seed = findAs(section, "#seed", HTMLInputElement);
    this.level = findAs(section, "#level", HTMLSelectElement);
    const follow = reporting(() => this.seed.reportValidity() && this.show());
    this.seed.onchange = this.level.onchange = follow;
    find("#another", section).onclick = () => {
      this.seed.stepUp();
      follow();
    };
  }

  /** @param {Link | null} link */
  async open(link) {
    const kept = JSON.parse(places.all().practice ?? '{"seed": 1, "level": 1}');
    const { seed, level } = link ?? kept;
    this.seed.value = seed;
    this.level.value = level;
    if (!this.seed.checkValidity() || !this.level.value) throw new Error("it holds no exercise");
    if (link || !this.exercise) await this.show();
  }

  async show() {
    const exercise = { seed: this.seed.valueAsNumber, level: Number(this.level.value) };
    this.exercise = exercise;
    places.set("practice", JSON.stringify(exercise));
    this.section.dispatchEvent(new Event("relink", { bubbles: true }));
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
