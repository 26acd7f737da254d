// One of the package's own live pages, whose requests go to the worker.

import { contents, find } from "./dom.js";
import { showPage } from "./frames.js";
import { ask } from "./python.js";
import { places } from "./store.js";

/** @implements {Door} */
export class LiveDoor {
  /** @type {HTMLIFrameElement | undefined} */
  frame;
  /** @type {Link | null | undefined} It is set as soon as the door is opened, and null is new. */
  latest;

  /** @param {HTMLElement} section @param {LiveDoorName} name */
  constructor(section, name) {
    this.section = section;
    this.name = name;
  }

  /** @param {Link | null} link */
  async open(link) {
    const before = this.latest;
    if (before !== undefined && !link) return;
    const wanted = (this.latest = link ?? JSON.parse(places.all()[this.name] ?? "null"));
    try {
      const { transport } = contents;
      const started = await ask("start", { door: this.name, link: wanted, transport });
      this.frame = showPage(find(".stage", this.section), started.page, {
        title: `The ${this.name}`,
        then: started.play ? "play" : undefined,
      });
      this.frame.addEventListener("request", (event) => this.carry(event));
    } catch (error) {
      this.latest = before;
      if (!link) places.remove(this.name); // another build may have written it
      throw error;
    }
  }

  /** @param {Event} event From frames/transport.js. */
  carry(event) {
    const { frame } = this;
    const { request, resolve, reject } = /** @type {CustomEvent} */ (event).detail;
    ask("carry", { door: this.name, request }).then((answer) => {
      if (frame === this.frame) this.hear(answer);
      resolve(answer.reply);
    }, reject);
  }

  /** @param {Exchanges["carry"][1]} answer */
  hear({ link }) {
    this.latest = link;
    places.set(this.name, JSON.stringify(link));
    this.section.dispatchEvent(new Event("relink", { bubbles: true }));
  }

  link() {
    return this.latest ?? null;
  }

  async recording() {
    if (!this.frame) throw new Error("There is no pass to save yet.");
    return { name: `${this.name}.html`, ...(await ask("record", { door: this.name })) };
  }
}
