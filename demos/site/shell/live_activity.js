// One of the package's own live pages, whose requests go to the worker.

import { contents, find, relink } from "./dom.js";
import { showPage } from "./frames.js";
import { ask } from "./python.js";

/** @implements {Activity} */
export class LiveActivity {
  /** @type {HTMLIFrameElement | undefined} */
  frame;
  /** @type {Link | null | undefined} It is set as soon as the activity opens, and null is new. */
  latest;
  isStarting = false; // then the frame's replies are about the work before

  /** @param {HTMLElement} section @param {LiveActivityName} name */
  constructor(section, name) {
    this.section = section;
    this.name = name;
  }

  /** @param {Link | null} link */
  async open(link) {
    const before = this.latest;
    if (before !== undefined && !link) return;
    this.latest = link;
    this.isStarting = true;
    try {
      const started = await ask("start", {
        activity: this.name,
        link,
        transport: contents.transport,
      });
      this.frame = showPage(find(".stage", this.section), started.page, {
        title: `The ${this.name}`,
        then: started.play ? "play" : undefined,
      });
      this.frame.addEventListener("request", (event) => this.carry(event));
    } catch (error) {
      this.latest = before;
      throw error;
    } finally {
      this.isStarting = false;
    }
  }

  /** @param {Event} event From frames/transport.js. */
  carry(event) {
    const { frame } = this;
    const { request, resolve, reject } = /** @type {CustomEvent} */ (event).detail;
    ask("carry", { activity: this.name, request }).then((answer) => {
      if (frame === this.frame && !this.isStarting) this.hear(answer);
      resolve(answer.reply);
    }, reject);
  }

  /** @param {Exchanges["carry"][1]} answer */
  hear({ link }) {
    this.latest = link;
    relink(this.section);
  }

  link() {
    return this.latest ?? null;
  }

  async recording() {
    if (!this.frame) throw new Error("There is no pass to save yet.");
    const { page } = await ask("record", { activity: this.name, row: this.link()?.row ?? null });
    return { name: `${this.name}.html`, page };
  }
}
