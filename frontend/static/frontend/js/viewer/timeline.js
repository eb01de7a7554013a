import { freshPen, line } from "../dom.js";

export const CURSOR = "#e4e9f0";
export const RANGE = "#5fd3a0";
const INSET = 6;

/** @typedef {{first: number, last: number, colour: string}} Band */

/**
 * The whole scan: what has loaded, the marked range, others' ranges, the adequacy curve, the cursor.
 * @param {HTMLCanvasElement} canvas @param {import("./viewer.js").Viewer} viewer @param {import("./frames.js").Frames} frames
 */
export function drawTimeline(canvas, viewer, frames) {
  const { context, width, height } = freshPen(canvas);
  const step = (width - 2 * INSET) / Math.max(viewer.picture.frames - 1, 1);
  const x = (/** @type {number} */ frame) => INSET + (frame - 1) * step;
  /** @param {number} first @param {number} last @param {number} top @param {number} tall */
  const span = (first, last, top, tall) =>
    context.fillRect(x(first - 0.5), top, (last - first + 1) * step + 0.5, tall);

  context.fillStyle = "#4b5768";
  if (frames.loaded.size === viewer.picture.frames) span(1, viewer.picture.frames, height - 4, 3);
  else for (const frame of frames.loaded.keys()) span(frame, frame, height - 4, 3);

  const { first, last, best } = viewer.range;
  context.fillStyle = `${RANGE}38`;
  if (first && last && first <= last) span(first, last, 0, height - 5);
  for (const end of [first, last])
    if (end) line(context, [x(end), 0], [x(end), height - 5], RANGE, 2);
  if (best) line(context, [x(best), 0], [x(best), 10], "#f0e442", 4);
  viewer.bands.forEach((band, index) => {
    context.fillStyle = band.colour;
    const lane = Math.min(8, (height - 12) / viewer.bands.length);
    span(band.first, band.last, 5 + index * lane, lane * 0.7);
  });
  if (viewer.curve.length > 1) {
    context.strokeStyle = "#6cbef0";
    context.lineWidth = 1.5;
    context.beginPath();
    viewer.curve.forEach((value, index) =>
      context.lineTo(x(index + 1), (height - 10) * (1 - value) + 3),
    );
    context.stroke();
  }
  line(context, [x(viewer.frame), 0], [x(viewer.frame), height], CURSOR, 2);
}
