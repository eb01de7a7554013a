import { clamp, freshPen, line, onDrag } from "../dom.js";
import { Plate } from "./greys.js";
import { CURSOR, RANGE } from "./timeline.js";

const GRIP = 9;

/** A view at right angles to the frames, which run from left to right in it. */
export class Section {
  #plate = new Plate();
  #exposed = "";
  #box = { left: 0, top: 0, across: 1, down: 1 };

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {0 | 1} axis Whether it cuts at the crosshair's column (0) or row (1).
   * @param {import("./viewer.js").Viewer} viewer
   */
  constructor(canvas, axis, viewer) {
    this.canvas = canvas;
    this.axis = axis;
    this.viewer = viewer;
    canvas.addEventListener(
      "pointermove",
      (event) => (canvas.style.cursor = this.#endAt(event) ? "ew-resize" : "crosshair"),
    );
    onDrag(canvas, (down) => {
      const end = this.#endAt(down);
      const follow = (/** @type {PointerEvent} */ event) => {
        const { left, top, across, down: height } = this.#box;
        viewer.go(Math.ceil(((event.offsetX - left) / across) * viewer.picture.frames));
        if (end) viewer.onDragEnd?.(end, viewer.frame, event === down);
        else
          viewer.crosshair[1 - axis] = Math.floor(
            clamp((event.offsetY - top) / height, 0, 0.999) * this.#length,
          );
        viewer.redraw();
      };
      follow(down);
      return follow;
    });
  }

  get #length() {
    return this.axis ? this.viewer.picture.columns : this.viewer.picture.rows;
  }

  /** @param {number} frame */
  #x(frame) {
    return this.#box.left + ((frame - 0.5) / this.viewer.picture.frames) * this.#box.across;
  }

  /** @param {PointerEvent} event */
  #endAt(event) {
    const { range, onDragEnd } = this.viewer;
    const away = (/** @type {"first" | "last"} */ end) =>
      Math.abs(this.#x(range[end] ?? Infinity) - event.offsetX);
    const end = away("first") < away("last") ? "first" : "last";
    return onDragEnd && away(end) < GRIP ? end : null;
  }

  /** @param {import("./frames.js").Frames} frames @param {Uint32Array} map */
  draw(frames, map) {
    const { picture, crosshair, range } = this.viewer;
    const { context, width, height } = freshPen(this.canvas);
    const wide = picture.frames * (picture.frame_mm ?? 1);
    const tall = this.#length * (picture.column_mm ?? 1) * (this.axis ? 1 : picture.aspect);
    const scale = Math.min(width / wide, height / tall);
    const [across, down] = [wide * scale, tall * scale];
    const { left, top } = (this.#box = {
      left: (width - across) / 2,
      top: (height - down) / 2,
      across,
      down,
    });

    const state = `${picture.url} ${frames.loaded.size} ${crosshair[this.axis]} ${this.viewer.greys}`;
    if (state !== this.#exposed) {
      this.#exposed = state;
      const greys = new Uint8Array(picture.frames * this.#length);
      const [start, stride] = this.axis
        ? [crosshair[1] * picture.columns, 1]
        : [crosshair[0], picture.columns];
      for (const [frame, pixels] of frames.loaded) {
        for (let index = 0, end = this.#length; index < end; index++)
          greys[index * picture.frames + frame - 1] = pixels[start + index * stride];
      }
      this.#plate.expose(greys, picture.frames, map);
    }
    context.drawImage(this.#plate.canvas, left, top, across, down);

    const y = top + ((crosshair[1 - this.axis] + 0.5) / this.#length) * down;
    for (const x of [left, left + across - 10]) line(context, [x, y], [x + 10, y], CURSOR);
    line(
      context,
      [this.#x(this.viewer.frame), top],
      [this.#x(this.viewer.frame), top + down],
      CURSOR,
    );
    for (const end of [range.first, range.last]) {
      if (!end) continue;
      line(context, [this.#x(end), top], [this.#x(end), top + down], RANGE, 1.5);
      if (this.viewer.onDragEnd)
        line(context, [this.#x(end), top + down - 22], [this.#x(end), top + down], RANGE, 8);
    }
  }
}
