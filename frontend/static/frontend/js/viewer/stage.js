import { clamp, freshPen, line } from "../dom.js";
import { Plate } from "./greys.js";

/** @typedef {import("./frames.js").Picture} Picture */
/** @typedef {(context: CanvasRenderingContext2D, stage: Stage) => void} Overlay */

/** The large canvas: one frame at its true aspect ratio, zoomed and panned. */
export class Stage {
  zoom = 1;
  pan = [0, 0];
  /** Screen pixels per column and per row, and where the picture's corner lies. */
  scale = [1, 1];
  corner = [0, 0];
  #plate = new Plate();

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
  }

  /** @param {number[]} point Column and row, with 0 at the centre of the first pixel. */
  toScreen = (point) =>
    point.map((value, axis) => this.corner[axis] + (value + 0.5) * this.scale[axis]);

  /** @param {{offsetX: number, offsetY: number}} event */
  toPicture = ({ offsetX, offsetY }) =>
    [offsetX, offsetY].map((value, axis) => (value - this.corner[axis]) / this.scale[axis] - 0.5);

  /** @param {number} factor @param {number[]} [about] The screen point that stays put. */
  zoomBy(factor, about) {
    const change = clamp(this.zoom * factor, 0.5, 16) / this.zoom;
    const middle = [this.canvas.clientWidth / 2, this.canvas.clientHeight / 2];
    this.pan = this.pan.map(
      (pan, axis) => pan * change + ((about ?? middle)[axis] - middle[axis]) * (1 - change),
    );
    this.zoom *= change;
  }

  /** @param {number} x @param {number} y */
  panBy(x, y) {
    this.pan = [this.pan[0] + x, this.pan[1] + y];
  }

  /**
   * A frame that has not arrived is left black: a neighbour in its place could be marked.
   * @param {Picture} picture @param {Uint8Array | undefined} greys @param {Uint32Array} map @param {Overlay[]} overlays
   */
  draw(picture, greys, map, overlays) {
    const { context, width, height } = freshPen(this.canvas);
    const scale =
      this.zoom * Math.min(width / picture.columns, height / (picture.rows * picture.aspect));
    this.scale = [scale, scale * picture.aspect];
    const [across, down] = [picture.columns * this.scale[0], picture.rows * this.scale[1]];
    this.corner = [(width - across) / 2 + this.pan[0], (height - down) / 2 + this.pan[1]];
    if (!greys) return;
    context.drawImage(
      this.#plate.expose(greys, picture.columns, map),
      this.corner[0],
      this.corner[1],
      across,
      down,
    );
    for (const overlay of overlays) overlay(context, this);
    context.font = "14px system-ui";
    context.fillStyle = "#000c";
    if (picture.column_mm) {
      const perMillimetre = scale / picture.column_mm;
      const millimetres =
        [50, 20, 10, 5, 2, 1].find((size) => size * perMillimetre < width / 4) ?? 0.5;
      const bar = millimetres * perMillimetre;
      context.fillRect(6, height - 38, Math.max(bar, 48) + 12, 32);
      line(context, [12, height - 13], [12 + bar, height - 13], "#e4e9f0", 2);
      context.fillStyle = "#e4e9f0";
      context.fillText(`${millimetres} mm`, 12, height - 21);
    } else {
      context.fillRect(6, height - 28, 114, 22);
      context.fillStyle = "#a0abba";
      context.fillText("Scale unknown", 12, height - 12);
    }
  }
}
