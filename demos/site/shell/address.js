// Keeps the address and the doors in step. The address is always a link to what its door shows.
//
// What a door shows is a piece of work, which begins when a link is opened in it. Each entry in the
// history that the site writes names its piece. So Back resumes the present one, and opens another.

import { find, notify, reporting, wordsOf } from "./dom.js";
import { tellFrames } from "./frames.js";
import { hashOf, linkIn, partsOf } from "./links.js";

const RELINK_MS = 500; // browsers limit how often an address may change

export class Address {
  name = "home";
  /** @type {Record<string, number>} By door. */
  pieces = {};
  /** @type {number | undefined} */
  timer;

  /** @param {Record<string, Door>} doors */
  constructor(doors) {
    this.doors = doors;
    const follow = reporting(() => this.follow());
    addEventListener("popstate", follow);
    for (const event of ["relink", "input"]) addEventListener(event, () => this.relinkSoon());
    follow();
  }

  get door() {
    return this.doors[this.name];
  }

  async follow() {
    const { door: name, packed } = partsOf(location.hash);
    const isKnown = Object.hasOwn(this.doors, name);
    this.enter(isKnown ? name : "home");
    notify(isKnown || !name ? "" : "This link cannot be opened: it leads to no part of the site.");
    const [door, piece] = [this.door, history.state?.piece];
    const isNew = isKnown && packed && (!piece || piece !== this.pieces[name]);
    if (isNew || !this.pieces[name]) this.pieces[name] = piece ?? Math.random();
    try {
      await door.open(isNew ? await linkIn(packed) : null, Boolean(piece));
    } catch (error) {
      if (!isNew) throw error;
      await door.open(null, false);
      notify(`This link cannot be opened: ${wordsOf(error)}.`);
    }
    this.relinkSoon();
  }

  /** The other doors keep their size and their state, out of sight. @param {string} name */
  enter(name) {
    this.name = name;
    for (const section of document.querySelectorAll("main > section")) {
      section.toggleAttribute("inert", section.id !== name);
      if (section.id !== name) tellFrames(section, "pause");
    }
    for (const tab of document.querySelectorAll("header a")) {
      tab.ariaCurrent = tab.getAttribute("href") === `#${name}` ? "page" : null;
    }
    document.title = `${find(`#${name}`).ariaLabel} · tinygrad_nn`;
    find("#save").hidden = !this.door.recording;
  }

  relinkSoon() {
    this.timer ??= setTimeout(async () => {
      this.timer = undefined;
      const [name, link, before] = [this.name, this.door.link(), location.hash];
      if (!link) return;
      const hash = await hashOf(name, link).catch(() => `#${name}`);
      if (location.hash === before) history.replaceState({ piece: this.pieces[name] }, "", hash);
    }, RELINK_MS);
  }

  async current() {
    return new URL(await hashOf(this.name, this.door.link()), location.href).href;
  }
}
