// A notice over the page, for when Python is not there to answer.

class Notice {
  text = html("p", { id: "notice", role: "alert" });
  isInView = true; // the page, or some part of it

  constructor() {
    const overlay = html("div", { id: "overlay" }, this.text);
    document.body.append(overlay);
    // A notebook may have scrolled the top of this page's frame away.
    const threshold = Array.from({ length: 51 }, (_, i) => i / 50);
    const follow = (/** @type {IntersectionObserverEntry[]} */ entries) => {
      for (const { intersectionRect, isIntersecting } of entries) {
        this.text.style.top = `${intersectionRect.top}px`;
        this.isInView = isIntersecting;
      }
    };
    new window.IntersectionObserver(follow, { threshold }).observe(overlay);
  }

  /** @param {string} words With none, the notice goes. */
  say(words) {
    setText(this.text, words);
  }
}
