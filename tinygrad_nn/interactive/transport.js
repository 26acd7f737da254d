// Carries a request to Python and its reply back: by the server, or through the notebook's widget.
// Where no reply will come, `carry` throws an Error that tells the user why.

class ServerTransport {
  waitingNotice = "Waiting for Python, so these numbers may be out of date.";

  /** @param {Addressed} request @returns {Promise<object>} */
  async carry(request) {
    try {
      const body = JSON.stringify(request);
      const response = await fetch(location.pathname, { method: "POST", body });
      if ([403, 413].includes(response.status)) return { error: await response.text() };
      if (response.ok) return await response.json();
    } catch {
      // No answer means the same as one from a proxy, or from a new server on this port.
    }
    throw new Error(
      "Python has stopped or cannot be reached, so these numbers no longer change. " +
        "If you start it again, open the new address that it prints.",
    );
  }
}

class NotebookTransport {
  waitingNotice =
    "Waiting for Python, so these numbers may be out of date. Another cell may be running. " +
    "If the kernel has stopped, run this cell again.";
  sent = 0;
  /** @type {Map<number, { isPing: boolean, resolve: (reply: object | null) => void }>} */
  unanswered = new Map();

  /** @param {number} tab */
  constructor(tab) {
    addEventListener("message", ({ source, data }) => {
      if (source === window.parent && data?.tab === tab) this.hear(data);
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
