// Pan and zoom. A box is {x, y, width, height} around its centre, in the scene's units.

class Camera {
  static READABLE = 0.85;
  static MARGIN = 10;

  constructor(frame, scene, onUserMove) {
    Object.assign(this, { frame, scene, onUserMove, x: 0, y: 0, scale: 1, dragged: 0 });
    this.room = frame.getBoundingClientRect();
    this.listen();
  }

  look(x, y, scale, glide) {
    Object.assign(this, { x, y, scale });
    this.scene.classList.toggle("gliding", glide);
    this.scene.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
  }

  fitting([across, down], most = 1.4) {
    const { width, height } = this.room;
    return Math.max(
      0.005,
      Math.min(most, (width - 2 * Camera.MARGIN) / across, (height - 2 * Camera.MARGIN) / down),
    );
  }

  centre(x, y, scale, glide) {
    this.look(this.room.width / 2 - x * scale, this.room.height / 2 - y * scale, scale, glide);
  }

  fit(size, glide) {
    this.centre(size[0] / 2, size[1] / 2, this.fitting(size), glide);
  }

  // The whole figure if it can be read so, and else the part of it around `box`.
  home({ size, smallest, largest, padding = 0 }, box, glide) {
    const scale = Math.max(
      smallest,
      this.fitting(
        size.map((length) => length + padding),
        largest,
      ),
    );
    const within = (at, whole, room) => {
      const half = (room / 2 - Camera.MARGIN) / scale;
      return whole <= 2 * half ? whole / 2 : Math.max(half, Math.min(whole - half, at));
    };
    this.centre(
      within(box.x, size[0], this.room.width),
      within(box.y, size[1], this.room.height),
      scale,
      glide,
    );
  }

  // Move as little as shows all of `boxes`. Zoom out only as far as they need, and back in after.
  reveal(boxes, wanted, glide = true) {
    const edge = (key, size, side) => boxes.map((box) => box[key] + (side * box[size]) / 2);
    const [left, right] = [Math.min(...edge("x", "width", -1)), Math.max(...edge("x", "width", 1))];
    const [top, bottom] = [
      Math.min(...edge("y", "height", -1)),
      Math.max(...edge("y", "height", 1)),
    ];
    const scale = this.fitting([right - left, bottom - top], wanted);
    if (Math.abs(scale - this.scale) > 1e-9)
      return this.centre((left + right) / 2, (top + bottom) / 2, scale, glide);
    const shift = (at, low, high, room) =>
      Math.min(Math.max(at, Camera.MARGIN - low * scale), room - Camera.MARGIN - high * scale);
    const [x, y] = [
      shift(this.x, left, right, this.room.width),
      shift(this.y, top, bottom, this.room.height),
    ];
    if (Math.hypot(x - this.x, y - this.y) > 0.01) this.look(x, y, scale, glide);
  }

  // Keep what was in the middle there.
  resized() {
    const before = this.room;
    this.room = this.frame.getBoundingClientRect();
    const [dx, dy] = [this.room.width - before.width, this.room.height - before.height];
    this.look(this.x + dx / 2, this.y + dy / 2, this.scale, false);
  }

  zoom(factor, clientX, clientY) {
    const { left, top, width, height } = this.frame.getBoundingClientRect();
    const [x, y] =
      clientX === undefined ? [width / 2, height / 2] : [clientX - left, clientY - top];
    const ratio = Math.max(0.005, Math.min(4, this.scale * factor)) / this.scale;
    this.look(x - (x - this.x) * ratio, y - (y - this.y) * ratio, this.scale * ratio, false);
    this.onUserMove();
  }

  pan(dx, dy) {
    this.look(this.x + dx, this.y + dy, this.scale, false);
    this.onUserMove();
  }

  listen() {
    const pointers = new Map();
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
      const gap = ({ clientX, clientY }) =>
        1 + Math.hypot(clientX - other.clientX, clientY - other.clientY);
      this.dragged += Math.hypot(dx, dy);
      if (other) this.zoom(gap(event) / gap(before), other.clientX, other.clientY);
      else if (this.dragged >= 5) this.pan(dx, dy);
    });
    for (const name of ["pointerup", "pointercancel"]) {
      addEventListener(name, (event) => pointers.delete(event.pointerId));
    }
    this.frame.addEventListener(
      "click",
      (event) => this.dragged >= 5 && event.isTrusted && event.stopPropagation(),
      true,
    );
    this.frame.addEventListener("wheel", (event) => {
      if (window !== top && !event.ctrlKey) return; // the wheel is the notebook's
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY / 400), event.clientX, event.clientY);
    });
  }
}
