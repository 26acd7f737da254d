// The playground. A row's pass that it shows is part of its link, and Back leaves that pass.

import { tellFrames } from "./frames.js";
import { LiveDoor } from "./live_door.js";

export class PlaygroundDoor extends LiveDoor {
  /** @type {number | undefined} The last whose pass was opened. */
  row;

  get isInPass() {
    return Boolean(this.frame?.contentDocument?.querySelector("#way-back:not([hidden])"));
  }

  /** @param {Link | null} link */
  open(link) {
    if (this.isInPass) tellFrames(this.section, { row: null });
    return super.open(link);
  }

  /** @param {Exchanges["carry"][1]} answer */
  hear(answer) {
    super.hear(answer);
    if (answer.rowToOpen !== null) tellFrames(this.section, { row: answer.rowToOpen });
    if (!("row" in answer.reply)) return;
    this.row = Number(answer.reply.row);
    if (!this.isInPass && !this.section.inert) history.pushState(history.state, "");
  }

  link() {
    return this.isInPass ? { ...super.link(), row: this.row } : super.link();
  }
}
