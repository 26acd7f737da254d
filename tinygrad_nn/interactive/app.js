// The way to Python. One request is in flight at a time, and of the waiting ones of a kind only the
// latest is sent, so a drag never falls behind. When all is quiet, it checks that Python is still
// there, and that no other view has changed the page.

const QUIET_MS = 2000;
const INTERRUPTED = "Python was interrupted before it answered. The page shows what it has now.";

/**
 * @template {PageRequest} Request
 * @template {object} Reply
 */
class Channel {
  tab = Math.random();
  transport = location.protocol.startsWith("http")
    ? new ServerTransport()
    : new NotebookTransport(this.tab);
  notice = new Notice();
  busy = false;
  /** @type {Map<string | symbol, Request>} */
  waiting = new Map();
  inFlight = 0; // pings too
  hasLostReply = false;
  /** What the notice says for as long as Python answers. */
  remark = "";
  /** @type {number | undefined} */
  quietTimer;

  /** @param {(reply: Reply | Failure, request: Request) => void} show */
  constructor(show) {
    this.show = show;
    for (const event of ["pointerdown", "input"]) {
      addEventListener(event, () => {
        this.remark = "";
        if (this.notice.text.textContent === INTERRUPTED) this.notice.say("", false);
      });
    }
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
    }
    this.busy = false;
  }

  /** Gives undefined if no reply will come. @param {PageRequest | Ping} request */
  async send(request) {
    this.checkWhenQuiet();
    this.inFlight++;
    try {
      const reply = await this.transport.carry({ ...request, tab: this.tab });
      this.notice.say(this.remark, false);
      return reply;
    } catch (error) {
      this.notice.say(checked(error, Error).message, true);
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
    if (this.inFlight) this.notice.say(this.transport.waitingNotice, true);
    // A page that nobody sees leaves the kernel idle.
    if (document.hidden || !this.notice.isInView) return this.checkWhenQuiet();
    const reply = /** @type {Pong | undefined} */ (await this.send({ do: "ping" }));
    if (!reply) return;
    if (this.hasLostReply) this.remark = INTERRUPTED;
    const open = /** @type {Request} */ ({ do: "open" });
    if (this.hasLostReply || reply.behind) this.ask(open, "open again");
    this.hasLostReply = false;
  }
}
