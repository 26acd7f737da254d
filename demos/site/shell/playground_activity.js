// The playground. A row's pass is part of its link, and an entry in the browser's history.

import { relink } from "./dom.js";
import { tellFrames } from "./frames.js";
import { LiveActivity } from "./live_activity.js";

export class PlaygroundActivity extends LiveActivity {
  /** @type {number | null} Whose pass it shows. */
  row = null;
  isCatchingUp = false; // with the run that a link holds

  /** @param {Link | null} link */
  async open(link) {
    if (link || !this.frame) {
      this.row = null;
      return super.open(link);
    }
    const row = history.state?.row ?? null;
    if (row !== this.row) tellFrames(this.section, { row });
    if (this.isCatchingUp) tellFrames(this.section, "play");
    this.row = row;
    relink(this.section);
  }

  /** @param {Exchanges["carry"][1]} answer */
  hear(answer) {
    const { reply, rowToOpen, isCatchingUp = false } = answer;
    this.isCatchingUp = isCatchingUp;
    if (rowToOpen !== undefined) tellFrames(this.section, { row: rowToOpen });
    if ("row" in reply) this.enterPass(Number(reply.row));
    super.hear(answer);
  }

  /** @param {number} row */
  enterPass(row) {
    this.row = row;
    const wayBack = this.frame?.contentDocument?.getElementById("to-training");
    if (wayBack) wayBack.onclick = () => history.back();
    if (this.section.inert) return;
    const change = history.state?.row === undefined ? "pushState" : "replaceState";
    history[change]({ ...history.state, row }, "");
  }

  link() {
    const { row, isCatchingUp } = this;
    return row === null || isCatchingUp ? super.link() : { ...super.link(), row };
  }
}
