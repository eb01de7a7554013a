import { line } from "../dom.js";

/**
 * @typedef {object} Outline Points are column and row.
 * @property {number} frame
 * @property {number[]} head_centre
 * @property {number[]} head_radii
 * @property {number[][] | null} ilium
 * @property {number[][] | null} roof
 * @property {number[][] | null} labrum
 */

export const COLOURS = { head: "#56b4e9", ilium: "#f0e442", roof: "#e67828", labrum: "#cc79a7" };

/** @param {CanvasRenderingContext2D} context @param {import("../viewer/stage.js").Stage} stage @param {Outline} outline */
export function drawOutline(context, stage, outline) {
  const [x, y] = stage.toScreen(outline.head_centre);
  // The shadow keeps a pale line visible on bright bone.
  context.save();
  [context.shadowColor, context.shadowBlur] = ["#000", 3];
  context.strokeStyle = COLOURS.head;
  context.lineWidth = 2;
  context.beginPath();
  context.ellipse(
    x,
    y,
    outline.head_radii[0] * stage.scale[0],
    outline.head_radii[1] * stage.scale[1],
    0,
    0,
    2 * Math.PI,
  );
  context.stroke();
  for (const name of /** @type {const} */ (["ilium", "roof", "labrum"])) {
    const ends = outline[name];
    if (ends) line(context, stage.toScreen(ends[0]), stage.toScreen(ends[1]), COLOURS[name], 2);
  }
  context.restore();
}
