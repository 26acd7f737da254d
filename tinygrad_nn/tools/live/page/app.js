// The way to Python. One request is in flight at a time, and of the waiting ones of a kind only the
// latest is sent, so a drag never falls behind. When all is quiet, it checks that Python is still
// there, and that no other view has changed the page.
//
// Whatever hosts the page gives it a Transport. Where no reply will come, its `carry` throws an
// Error that tells the user why.

const TAB = Math.random(); // by which this view is known
const QUIET_MS = 2000;
const INTERRUPTED =
  "Python was interrupted before it answered, so these numbers may be out of date " +
  "until your next change.";

/**
 * @template {PageRequest} Request
 * @template {object} Reply
 */
class Channel {
  transport = new Transport();
  notice = new Notice();
  busy = false;
  /** @type {Map<string | symbol, Request>} */
  waiting = new Map();
  inFlight = 0; // pings too
  hasLostReply = false;
  /** @type {number | undefined} */
  quietTimer;

  /** @param {(reply: Reply | Failure, request: Request) => void} show */
  constructor(show) {
    this.show = show;
  }

  /** @param {Request} request @param {string | symbol} kind */
  async ask(request, kind = Symbol()) {
    this.waiting.delete(kind);
    this.waiting.set(kind, request);
    if (this.busy) return;
    this.busy = true;
    for (const [kind, request] of this.waiting) {
      this.waiting.delete(kind);
      const reply = /** @type {Reply | Failure | undefined} */ (await this.send(request));
      find("#error").textContent = reply && "error" in reply ? reply.error : "";
      this.show(reply ?? { error: "Python did not answer." }, request);
      if (!reply) this.waiting.clear(); // or it would set going again what the user interrupted
    }
    this.busy = false;
  }

  /** Gives undefined if no reply will come. @param {PageRequest | Ping} request */
  async send(request) {
    this.checkWhenQuiet();
    this.inFlight++;
    try {
      const reply = await this.transport.carry({ ...request, tab: TAB });
      if (request.do !== "ping") this.hasLostReply = false;
      this.notice.say(this.hasLostReply ? INTERRUPTED : "");
      return reply;
    } catch (error) {
      this.notice.say(checked(error, Error).message);
      if (request.do !== "ping") this.hasLostReply = true;
    } finally {
      this.inFlight--;
    }
  }

  checkWhenQuiet() {
    clearTimeout(this.quietTimer);
    this.quietTimer = setTimeout(() => this.check(), QUIET_MS);
  }

  async check() {
    if (this.inFlight) this.notice.say(this.transport.waitingNotice);
    // A page that nobody sees leaves the kernel idle.
    if (document.hidden || !this.notice.isInView) return this.checkWhenQuiet();
    const reply = /** @type {Pong | undefined} */ (await this.send({ do: "ping" }));
    if (reply?.behind) this.ask(/** @type {Request} */ ({ do: "open" }), "catch up");
  }
}
