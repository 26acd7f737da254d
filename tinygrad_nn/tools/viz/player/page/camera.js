// Pan and zoom.

/**
 * A rectangle around its centre, in the scene's units.
 * @typedef {{ x: number, y: number, width: number, height: number }} Area
 */

class Camera {
  static READABLE = 0.85;
  static MARGIN = 10;
  static LEAST_DRAG = 5; // pixels: a shorter one is a click
  x = 0;
  y = 0;
  scale = 1;
  dragged = 0;

  /** @param {SVGElement} frame @param {SVGElement} scene @param {() => void} onUserMove */
  constructor(frame, scene, onUserMove) {
    this.frame = frame;
    this.scene = scene;
    this.onUserMove = onUserMove;
    this.room = frame.getBoundingClientRect();
    this.listen();
  }

  /** @param {number} x @param {number} y @param {number} scale @param {boolean} glide */
  look(x, y, scale, glide) {
    this.x = x;
    this.y = y;
    this.scale = scale;
    this.scene.classList.toggle("gliding", glide);
    this.scene.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
  }

  /** @param {Size} size */
  fitting([width, height], most = 1.4) {
    const across = (this.room.width - 2 * Camera.MARGIN) / width;
    const down = (this.room.height - 2 * Camera.MARGIN) / height;
    return Math.max(0.005, Math.min(most, across, down));
  }

  /** @param {number} x @param {number} y @param {number} scale @param {boolean} glide */
  centre(x, y, scale, glide) {
    this.look(this.room.width / 2 - x * scale, this.room.height / 2 - y * scale, scale, glide);
  }

  /** @param {Size} size */
  fit([width, height]) {
    this.centre(width / 2, height / 2, this.fitting([width, height]), true);
  }

  /**
   * The whole figure if it can be read so, and else the part of it around `start`.
   * @param {Figure} figure
   * @param {{ x: number, y: number }} start
   * @param {boolean} glide
   */
  home({ size: [width, height], smallest, largest, padding }, start, glide) {
    const scale = Math.max(smallest, this.fitting([width + padding, height + padding], largest));
    /** @param {number} at @param {number} whole @param {number} room */
    const within = (at, whole, room) => {
      const half = (room / 2 - Camera.MARGIN) / scale;
      return whole <= 2 * half ? whole / 2 : Math.max(half, Math.min(whole - half, at));
    };
    const x = within(start.x, width, this.room.width);
    const y = within(start.y, height, this.room.height);
    this.centre(x, y, scale, glide);
  }

  /**
   * Move as little as shows all of `areas`. Zoom out only as far as they need, and back in after.
   * @param {Area[]} areas
   * @param {number} wantedScale
   */
  reveal(areas, wantedScale, glide = true) {
    const left = Math.min(...areas.map(({ x, width }) => x - width / 2));
    const right = Math.max(...areas.map(({ x, width }) => x + width / 2));
    const top = Math.min(...areas.map(({ y, height }) => y - height / 2));
    const bottom = Math.max(...areas.map(({ y, height }) => y + height / 2));
    const scale = this.fitting([right - left, bottom - top], wantedScale);
    if (Math.abs(scale - this.scale) > 1e-9) {
      this.centre((left + right) / 2, (top + bottom) / 2, scale, glide);
      return;
    }
    /** @param {number} at @param {number} low @param {number} high @param {number} room */
    const shift = (at, low, high, room) =>
      Math.min(Math.max(at, Camera.MARGIN - low * scale), room - Camera.MARGIN - high * scale);
    const x = shift(this.x, left, right, this.room.width);
    const y = shift(this.y, top, bottom, this.room.height);
    if (Math.hypot(x - this.x, y - this.y) > 0.01) this.look(x, y, scale, glide);
  }

  /** Keep what was in the middle there. */
  resized() {
    const before = this.room;
    this.room = this.frame.getBoundingClientRect();
    const [dx, dy] = [this.room.width - before.width, this.room.height - before.height];
    this.look(this.x + dx / 2, this.y + dy / 2, this.scale, false);
  }

  /**
   * @param {number} factor
   * @param {MouseEvent} [pointer] What is under it stays still, or else what is in the middle.
   */
  zoom(factor, pointer) {
    const { left, top, width, height } = this.frame.getBoundingClientRect();
    const x = pointer ? pointer.clientX - left : width / 2;
    const y = pointer ? pointer.clientY - top : height / 2;
    const ratio = Math.max(0.005, Math.min(4, this.scale * factor)) / this.scale;
    this.look(x - (x - this.x) * ratio, y - (y - this.y) * ratio, this.scale * ratio, false);
    this.onUserMove();
  }

  /** @param {number} dx @param {number} dy */
  pan(dx, dy) {
    this.look(this.x + dx, this.y + dy, this.scale, false);
    this.onUserMove();
  }

  listen() {
    /** @type {Map<number, PointerEvent>} */
    const pointers = new Map();
    /** @param {PointerEvent} a @param {PointerEvent} b */
    const gap = (a, b) => 1 + Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    /** @param {Event} click */
    const ignoreAfterDrag = (click) => {
      if (this.dragged >= Camera.LEAST_DRAG && click.isTrusted) click.stopPropagation();
    };

    this.frame.addEventListener("pointerdown", (event) => {
      pointers.set(event.pointerId, event);
      this.dragged = 0;
    });
    addEventListener("pointermove", (event) => {
      const before = pointers.get(event.pointerId);
      if (!before) return;
      pointers.set(event.pointerId, event);
      const [dx, dy] = [event.clientX - before.clientX, event.clientY - before.clientY];
      const other = [...pointers.values()].find((pointer) => pointer !== event);
      this.dragged += Math.hypot(dx, dy);
      if (other) this.zoom(gap(event, other) / gap(before, other), other);
      else if (this.dragged >= Camera.LEAST_DRAG) this.pan(dx, dy);
    });
    addEventListener("pointerup", (event) => pointers.delete(event.pointerId));
    addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
    this.frame.addEventListener("click", ignoreAfterDrag, { capture: true });
    this.frame.addEventListener("wheel", (event) => {
      if (isEmbedded && !event.ctrlKey) return; // the wheel is the notebook's
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY / 400), event);
    });
  }
}
