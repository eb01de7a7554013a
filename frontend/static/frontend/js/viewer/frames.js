import { apiError, pause, request } from "../api.js";

/**
 * @typedef {object} Picture
 * @property {string} url
 * @property {string} kind
 * @property {number} frames
 * @property {number} rows
 * @property {number} columns
 * @property {number} aspect A pixel's height over its width.
 * @property {number | null} frame_mm
 * @property {number | null} column_mm
 * @property {string} side
 * @property {string} manoeuvre
 * @property {number | null} age_days
 */

const MEMORY_BYTES = 450e6;
const BATCH_BYTES = 1e6;
const MAX_BATCH = 16;
const LANES = 2;

/** A scan's frames as grey levels, fetched outward from the one on screen. Frames count from 1. */
export class Frames {
  /** @type {Map<number, Uint8Array>} */
  loaded = new Map();
  /** @type {Set<number>} */
  #coming = new Set();
  #lanes = 0;
  #closed = false;
  problem = "";
  onChange = () => {};

  /** @param {Picture} picture @param {number} focus */
  constructor(picture, focus) {
    this.picture = picture;
    this.focus = focus;
    const bytes = picture.rows * picture.columns;
    this.capacity = Math.min(picture.frames, Math.max(3, Math.floor(MEMORY_BYTES / bytes)));
    this.batch = Math.max(1, Math.min(MAX_BATCH, Math.floor(BATCH_BYTES / bytes)));
    const scratch = new OffscreenCanvas(picture.columns, picture.rows);
    this.scratch = /** @type {OffscreenCanvasRenderingContext2D} */ (
      scratch.getContext("2d", { willReadFrequently: true })
    );
    /** Only the first frame is fetched until someone looks. */
    this.first = this.#fetch(focus, 1);
  }

  get complete() {
    return this.loaded.size >= this.capacity;
  }

  /** @param {number} frame */
  async lookAt(frame) {
    this.focus = frame;
    await this.first;
    while (this.#lanes < LANES && this.#wanted()) this.#run();
  }

  close() {
    this.#closed = true;
    this.loaded.clear();
  }

  /** The first and last frame that fit in memory around the focus. */
  #reach() {
    const first = Math.max(
      1,
      Math.min(this.focus - (this.capacity >> 1), this.picture.frames - this.capacity + 1),
    );
    return [first, first + this.capacity - 1];
  }

  /** The nearest run of missing frames, as its first frame and count. */
  #wanted() {
    const [low, high] = this.#reach();
    const missing = (/** @type {number} */ frame) =>
      frame >= low && frame <= high && !this.loaded.has(frame) && !this.#coming.has(frame);
    for (let away = 0; away < this.capacity && !this.#closed; away++) {
      for (const direction of [1, -1]) {
        const start = this.focus + direction * away;
        let count = 0;
        while (count < this.batch && missing(start + direction * count)) count++;
        if (count) return [direction > 0 ? start : start - count + 1, count];
      }
    }
    return null;
  }

  async #run() {
    this.#lanes++;
    for (let run; (run = this.#wanted());) await this.#fetch(run[0], run[1]);
    this.#lanes--;
  }

  /** @param {number} first @param {number} count */
  async #fetch(first, count) {
    const numbers = Array.from({ length: count }, (_, index) => first + index);
    for (const frame of numbers) this.#coming.add(frame);
    try {
      const response = await request(`${this.picture.url}?first=${first}&count=${count}`);
      const bytes = await response.arrayBuffer();
      let offset = 0;
      const pngs = numbers.map(() => {
        const size = new DataView(bytes).getUint32(offset);
        offset += 4 + size;
        return new Uint8Array(bytes, offset - size, size);
      });
      for (const [index, png] of pngs.entries()) await this.#keep(numbers[index], png);
      this.problem = "";
    } catch (error) {
      this.problem =
        error instanceof TypeError ? "The connection broke off." : apiError(error).message;
      this.onChange();
      await pause(1500);
    }
    for (const frame of numbers) this.#coming.delete(frame);
    const [low, high] = this.#reach();
    for (const frame of this.loaded.keys())
      if (frame < low || frame > high) this.loaded.delete(frame);
    this.onChange();
  }

  /** @param {number} frame @param {Uint8Array<ArrayBuffer>} png */
  async #keep(frame, png) {
    if (this.#closed) return;
    const bitmap = await createImageBitmap(new Blob([png]), { colorSpaceConversion: "none" });
    this.scratch.drawImage(bitmap, 0, 0);
    bitmap.close();
    const rgba = this.scratch.getImageData(0, 0, this.picture.columns, this.picture.rows).data;
    const grey = new Uint8Array(rgba.length / 4);
    for (let index = 0; index < grey.length; index++) grey[index] = rgba[4 * index];
    this.loaded.set(frame, grey);
  }
}
