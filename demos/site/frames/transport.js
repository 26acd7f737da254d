// Carries a request to Python in the site's worker, and its reply back.

class Transport {
  waitingNotice = "Waiting for Python, so these numbers may be out of date.";

  /** @param {Addressed} request @returns {Promise<object>} */
  async carry(request) {
    const { port1, port2 } = new window.MessageChannel();
    window.parent.postMessage({ request }, "*", [port2]);
    const { data } = await new Promise((resolve) => (port1.onmessage = resolve));
    port1.close();
    if (data) return data;
    throw new Error("Python has stopped. Reload the page, and it comes back to this place.");
  }
}
