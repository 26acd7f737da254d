// Carries a request to Python in the site's worker, and its reply back.

class Transport {
  waitingNotice = "Waiting for Python, so these numbers may be out of date.";

  /** @param {Addressed} request @returns {Promise<object>} */
  carry(request) {
    // An event is heard at once, so Python can work while this page paints. A message would wait.
    return new Promise((resolve, reject) => {
      const detail = { request, resolve, reject };
      window.frameElement?.dispatchEvent(new window.CustomEvent("request", { detail }));
    }).catch(() => {
      throw new Error("Python has stopped. Reload the page, and it comes back to this place.");
    });
  }
}
