// Panning and zooming: by dragging, the wheel or a pinch, and for the buttons and keys.

import { assign, byId } from "./dom.js";

const MARGIN = 14; // pixels
const FOOTER = 36; // pixels, under which the buttons for zooming lie
const CLOSEST_FIT = 1.45;
const CLOSEST = 4;
const READABLE = 0.75;
const SLACK = 5; // pixels that a click may wander before it is a drag

export class Viewport {
  x = 0;
  y = 0;
  scale = 1;
  isFitted = true; // until the reader moves it, it follows the size of the window
  wasDragged = false;
  #pointers = new Map();

  constructor(bounds) {
    this.bounds = bounds;
    this.element = byId("drawing");
    this.element.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    this.element.addEventListener("pointerdown", (event) => this.#press(event));
    addEventListener("pointermove", (event) => this.#drag(event));
    for (const type of ["pointerup", "pointercancel"]) {
      addEventListener(type, (event) => this.#pointers.delete(event.pointerId));
    }
    new ResizeObserver(() => this.isFitted && this.fit()).observe(byId("stage"));
    this.fit();
  }

  get isReadable() {
    return this.scale >= READABLE;
  }

  fit() {
    this.#centre(this.bounds, this.#fittingScale());
    this.isFitted = true;
  }

  pan(right, down) {
    this.#place(this.x + right, this.y + down, this.scale);
  }

  /** About a point of the window, by default the middle of the drawing. */
  zoom(factor, point) {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    const [x, y] = point ? [point.x - left, point.y - top] : [width / 2, height / 2];
    const scale = clamped(this.scale * factor, this.#fittingScale() / 2, CLOSEST);
    const ratio = scale / this.scale;
    this.#place(x - (x - this.x) * ratio, y - (y - this.y) * ratio, scale);
  }

  /** Bring a box of the scene into sight at a size that can be read, unless it is so already. */
  reveal(box) {
    const { width, height } = this.element.getBoundingClientRect();
    const [left, top] = [this.x + box.x * this.scale, this.y + box.y * this.scale];
    const room = [width - left - box.width * this.scale, height - top - box.height * this.scale];
    if (!this.isReadable) this.#centre(box, 1);
    else if (Math.min(left, top, ...room) < 0) this.#centre(box, this.scale);
  }

  #fittingScale() {
    const { width, height } = this.element.getBoundingClientRect();
    const room = (length) => Math.max(length - 2 * MARGIN, MARGIN);
    return Math.min(
      room(width) / this.bounds.width,
      room(height - FOOTER) / this.bounds.height,
      CLOSEST_FIT,
    );
  }

  #centre(box, scale) {
    const { width, height } = this.element.getBoundingClientRect();
    const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
    this.#place(width / 2 - x * scale, (height - FOOTER) / 2 - y * scale, scale);
  }

  #place(x, y, scale) {
    Object.assign(this, { x, y, scale, isFitted: false });
    assign(byId("scene"), { transform: `translate(${x} ${y}) scale(${scale})` });
  }

  #wheel(event) {
    // In a notebook the wheel scrolls past the page until it has been clicked.
    if (self !== top && !document.hasFocus() && !event.ctrlKey) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    const speed = event.ctrlKey ? 0.01 : 0.002; // a pinch on a touchpad comes with Ctrl
    this.zoom(Math.exp(clamped(-pixels * speed, -0.3, 0.3)), event);
  }

  #press({ button, pointerId, x, y }) {
    if (button) return;
    this.#pointers.set(pointerId, { x, y });
    this.wasDragged = this.#pointers.size > 1;
  }

  #drag({ buttons, pointerId, x, y }) {
    if (!buttons) this.#pointers.delete(pointerId); // it was released outside the window
    const last = this.#pointers.get(pointerId);
    if (!last || (!this.wasDragged && Math.hypot(x - last.x, y - last.y) < SLACK)) return;
    this.wasDragged = true;
    const other = [...this.#pointers.values()].find((own) => own !== last);
    this.#pointers.set(pointerId, { x, y });
    if (!other) return this.pan(x - last.x, y - last.y);
    const span = (from) => Math.hypot(from.x - other.x, from.y - other.y) || 1;
    this.pan((x - last.x) / 2, (y - last.y) / 2);
    this.zoom(span({ x, y }) / span(last), { x: (x + other.x) / 2, y: (y + other.y) / 2 });
  }
}

function clamped(value, low, high) {
  return Math.min(Math.max(value, low), high);
}
