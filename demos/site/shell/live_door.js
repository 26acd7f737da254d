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
    addEventListener("message", ({ source, data, ports: [port] }) => {
      if (port && source === this.frame?.contentWindow) this.carry(data.request, port);
    });
  }

  /** @param {object} request @param {MessagePort} port */
  async carry(request, port) {
    const { frame } = this;
    const answer = await ask("carry", { door: this.name, request }).catch(() => undefined);
    port.postMessage(answer?.reply);
    if (answer && frame === this.frame) this.remember(answer.link);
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
  }

  link() {
    return this.latest;
  }

  async recording() {
    if (!this.frame) throw new Error("There is no pass to save yet.");
    return { name: `${this.name}.html`, ...(await ask("record", { door: this.name })) };
  }
}
