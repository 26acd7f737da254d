// The way to Python: by the server, or through the notebook's widget. One request is in flight at
// a time, and of the waiting ones of a kind only the latest is sent, so a drag never falls behind.

/**
 * @template {PageRequest} Request
 * @template {object} Reply
 */
class Channel {
  /** @type {Failure} */
  static SILENCE = { error: "Python is not answering. If it has stopped, start it again." };
  tab = Math.random();
  busy = false;
  /** @type {Map<string | symbol, Request>} */
  waiting = new Map();
  /** @type {((reply: Reply | Failure) => void) | undefined} */
  onWidgetReply;

  /** @param {(reply: Reply | Failure, request: Request) => void} show */
  constructor(show) {
    this.show = show;
    addEventListener("message", ({ source, data }) => {
      /** @type {WidgetMessage<Reply> | undefined} */
      const message = source === window.parent ? data : undefined;
      if (message?.tab === this.tab && message.reply) this.onWidgetReply?.(message.reply);
    });
  }

  /** @param {Request} request @param {string | symbol} kind */
  async ask(request, kind = Symbol()) {
    this.waiting.delete(kind);
    this.waiting.set(kind, request);
    if (this.busy) return;
    this.busy = true;
    for (const [kind, request] of this.waiting) {
      this.waiting.delete(kind);
      const reply = await this.send(request).catch(() => Channel.SILENCE);
      find("#error").textContent = "error" in reply ? reply.error : "";
      this.show(reply, request);
    }
    this.busy = false;
  }

  /** @param {Request} request @returns {Promise<Reply | Failure>} */
  async send(request) {
    const message = { ...request, tab: this.tab };
    if (location.protocol === "http:") {
      const body = JSON.stringify(message);
      const response = await fetch(location.pathname, { method: "POST", body });
      return response.json();
    }
    window.parent.postMessage(message, "*");
    return new Promise((resolve) => {
      this.onWidgetReply = resolve;
    });
  }
}
