// Practice: the quiz of a seed and a level.

import { find, findAs, reporting } from "./dom.js";
import { showPage } from "./frames.js";
import { ask } from "./python.js";
import { places } from "./store.js";

/** @implements {Door} */
export class PracticeDoor {
  /** @type {{ seed: number, level: number, page: string } | undefined} */
  shown;

  /** @param {HTMLElement} section */
  constructor(section) {
    this.section = section;
    this.seed = findAs(section, "#seed", HTMLInputElement);
    this.level = findAs(section, "#level", HTMLSelectElement);
    const follow = reporting(() => {
      if (!this.seed.reportValidity()) return;
      return this.show({ seed: this.seed.valueAsNumber, level: Number(this.level.value) });
    });
    this.seed.onchange = this.level.onchange = follow;
    find("#another", section).onclick = () => {
      this.seed.stepUp();
      follow();
    };
  }

  /** @param {Link | null} link */
  async open(link) {
    if (this.shown && !link) return;
    const { seed, level } = link ?? JSON.parse(places.all().practice ?? '{"seed":1,"level":1}');
    if (![seed, level].every(Number.isInteger)) throw new Error("it holds no exercise");
    await this.show({ seed, level });
    this.seed.value = seed;
    this.level.value = level;
  }

  /** @param {{ seed: number, level: number }} exercise */
  async show(exercise) {
    const { page } = await ask("quiz", exercise);
    this.shown = { ...exercise, page };
    showPage(find(".stage", this.section), page, { title: "The quiz" });
    places.set("practice", JSON.stringify(exercise));
    this.section.dispatchEvent(new Event("relink", { bubbles: true }));
  }

  link() {
    return this.shown ? { seed: this.shown.seed, level: this.shown.level } : null;
  }

  async recording() {
    if (!this.shown) throw new Error("There is no quiz to save yet.");
    const { seed, level, page } = this.shown;
    return { name: `quiz-${seed}-level-${level}.html`, page };
  }
}
