/**
 * The element that the page's template promises.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} [within]
 */
export function find(selector, type, within = document) {
  const element = within.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`The page lacks ${selector}.`);
  return element;
}

/** @param {string} selector */
export const element = (selector) => find(selector, HTMLElement);

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

/** @param {HTMLCanvasElement} canvas */
export const pen = (canvas) => /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/**
 * Clear a canvas and match it to its size on screen. Drawing is then in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function freshPen(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down)
    [canvas.width, canvas.height] = [across, down];
  const context = pen(canvas);
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  return { context, width, height };
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number[]} from @param {number[]} to @param {string} colour
 */
export function line(context, from, to, colour, width = 1) {
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.beginPath();
  context.moveTo(from[0], from[1]);
  context.lineTo(to[0], to[1]);
  context.stroke();
}

/**
 * Follow drags of one pointer. `start` returns what handles the rest of that drag, or nothing.
 * @param {HTMLElement} target
 * @param {(event: PointerEvent) => ((event: PointerEvent) => void) | void} start
 */
export function onDrag(target, start) {
  target.addEventListener("pointerdown", (down) => {
    const move = down.isPrimary && start(down);
    if (!move) return;
    target.setPointerCapture(down.pointerId);
    const over = new AbortController();
    const options = { signal: over.signal };
    target.addEventListener("pointermove", (event) => event.isPrimary && move(event), options);
    target.addEventListener("lostpointercapture", () => over.abort(), options);
  });
}
