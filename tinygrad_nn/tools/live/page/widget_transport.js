// Carries a request to Python through the notebook's widget, and its reply back.

class Transport {
  waitingNotice =
    "Waiting for Python, so these numbers may be out of date. Another cell may be running. " +
    "If the kernel has stopped, run this cell again.";
  sent = 0;
  /** @type {Map<number, { isPing: boolean, resolve: (reply: object | null) => void }>} */
  unanswered = new Map();

  constructor() {
    addEventListener("message", ({ source, data }) => {
      if (source === window.parent && data?.tab === TAB) this.hear(data);
    });
  }

  /** @param {WidgetMessage} message */
  hear({ number, reply }) {
    // A ping follows a pause, so a request that it has overtaken was lost, as to an interrupt.
    const isPing = this.unanswered.get(number)?.isPing;
    for (const [asked, { resolve }] of this.unanswered) {
      const isLost = isPing && asked < number;
      if (asked !== number && !isLost) continue;
      this.unanswered.delete(asked);
      resolve(isLost ? null : reply);
    }
  }

  /** @param {Addressed} request @returns {Promise<object>} */
  async carry(request) {
    const [number, isPing] = [++this.sent, request.do === "ping"];
    window.parent.postMessage({ ...request, number }, "*");
    const reply = await new Promise((resolve) => this.unanswered.set(number, { isPing, resolve }));
    if (reply) return reply;
    throw new Error(
      "The kernel has stopped or restarted, so these numbers no longer change. " +
        "Run this cell again, after those that it needs.",
    );
  }
}
