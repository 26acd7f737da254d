// The formula or the playground: the package's own live page, whose requests go to the worker.

import { contents, find } from "./dom.js";
import { showPage } from "./frames.js";
import { ask } from "./python.js";
import { places } from "./store.js";

/** @implements {Door} */
export class LiveDoor {
  /** @type {HTMLIFrameElement | undefined} */
  frame;
  /** @type {Link | null} */
  latest = null;

  /** @param {HTMLElement} section @param {LiveDoorName} name */
  constructor(section, name) {
    this.section = section;
    this.name = name;
  }

  /** @param {Event} event From frames/transport.js. */
  carry(event) {
    const { frame } = this;
    const { request, resolve, reject } = /** @type {CustomEvent} */ (event).detail;
    ask("carry", { door: this.name, request }).then(({ reply, link }) => {
      if (frame === this.frame) this.remember(link);
      resolve(reply);
    }, reject);
  }

  /** @param {Link} link */
  remember(link) {
    this.latest = link;
    places.set(this.name, JSON.stringify(link));
    this.section.dispatchEvent(new Event("relink", { bubbles: true }));
  }

  /** @param {Link | null} link */
  async open(link) {
    if (this.frame && !link) return;
    link ??= JSON.parse(places.all()[this.name] ?? "null");
    const started = await ask("start", { door: this.name, link, transport: contents.transport });
    this.remember(started.link);
    this.frame = showPage(find(".stage", this.section), started.page, {
      title: `The ${this.name}`,
      then: started.play ? "play" : undefined,
    });
    this.frame.addEventListener("request", (event) => this.carry(event));
  }

  link() {
    return this.latest;
  }

  async recording() {
    if (!this.frame) throw new Error("There is no pass to save yet.");
    return { name: `${this.name}.html`, ...(await ask("record", { door: this.name })) };
  }
}
