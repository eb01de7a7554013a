import { clamp, pen } from "../dom.js";

/**
 * The screen colour of each grey level. A window of 256 at level 128 changes nothing.
 * @param {number} window @param {number} level
 */
export function greyMap(window, level) {
  return Uint32Array.from({ length: 256 }, (_, grey) => {
    const shown = clamp(Math.round(((grey - level + 0.5) / (window - 1) + 0.5) * 255), 0, 255);
    return 0xff000000 | (shown * 0x010101);
  });
}

/** A picture at its own resolution, from which views draw at any size. */
export class Plate {
  canvas = document.createElement("canvas");
  #image = new ImageData(1, 1);

  /** @param {Uint8Array} greys @param {number} width @param {Uint32Array} map */
  expose(greys, width, map) {
    const height = greys.length / width;
    if (this.#image.width !== width || this.#image.height !== height) {
      this.#image = new ImageData(width, height);
      [this.canvas.width, this.canvas.height] = [width, height];
    }
    const pixels = new Uint32Array(this.#image.data.buffer);
    for (let index = 0; index < greys.length; index++) pixels[index] = map[greys[index]];
    pen(this.canvas).putImageData(this.#image, 0, 0);
    return this.canvas;
  }
}
