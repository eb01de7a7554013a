import { clamp, element, find, onDrag } from "../dom.js";
import { Frames } from "../viewer/frames.js";
import { greyMap } from "../viewer/greys.js";
import { Stage } from "../viewer/stage.js";
import { drawOutline } from "./outlines.js";

const GREYS = greyMap(256, 128);
const slider = find("#offset", HTMLInputElement);
const lines = find("#lines", HTMLInputElement);

/** One volume of the pair. Both are shown at the same distance from their own head's centre. */
class Half {
  /** @param {Element} holder @param {any} scan */
  constructor(holder, { picture, result, outlines }) {
    this.holder = holder;
    /** @type {import("../viewer/frames.js").Picture} */
    this.picture = picture;
    /** @type {import("./outlines.js").Outline[]} */
    this.outlines = outlines;
    this.centre = result?.best_frame ?? (picture.frames + 1) >> 1;
    this.stage = new Stage(find("canvas", HTMLCanvasElement, holder));
    this.frames = new Frames(picture, this.centre);
    this.frames.onChange = redraw;
  }

  get step() {
    return this.picture.frame_mm ?? 1;
  }

  /** @param {number} millimetres */
  draw(millimetres) {
    const frame = clamp(this.centre + Math.round(millimetres / this.step), 1, this.picture.frames);
    const outline = lines.checked && this.outlines.find((one) => one.frame === frame);
    const greys = this.frames.loaded.get(frame);
    this.frames.lookAt(frame);
    this.stage.draw(
      this.picture,
      greys,
      GREYS,
      outline ? [(context, stage) => drawOutline(context, stage, outline)] : [],
    );
    find(".position", HTMLElement, this.holder).textContent =
      this.frames.problem || `${frame} / ${this.picture.frames}`;
    this.holder.setAttribute("data-frame", greys ? String(frame) : "");
  }
}

const scans = JSON.parse(element("#data").textContent);
const halves = [...document.querySelectorAll(".half")].map((one, n) => new Half(one, scans[n]));
const step = Math.min(...halves.map((half) => half.step));
const reach = Math.max(
  ...halves.map(({ centre, picture, step }) => Math.max(centre, picture.frames - centre) * step),
);
Object.assign(slider, { min: -Math.ceil(reach / step), max: Math.ceil(reach / step), value: 0 });

let due = false;
function redraw() {
  if (due) return;
  due = true;
  requestAnimationFrame(() => {
    due = false;
    for (const half of halves) half.draw(slider.valueAsNumber * step);
  });
}

/** @param {(stage: Stage) => void} change */
function inBoth(change) {
  for (const { stage } of halves) change(stage);
  redraw();
}

/** @param {number} frames */
function move(frames) {
  slider.valueAsNumber += frames;
  redraw();
}

for (const control of [slider, lines]) control.addEventListener("input", redraw);
element("#centre").addEventListener("click", () => {
  slider.valueAsNumber = 0;
  inBoth((stage) => ([stage.zoom, stage.pan] = [1, [0, 0]]));
});
for (const { stage, holder } of halves) {
  new ResizeObserver(redraw).observe(holder);
  stage.canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const about = [event.offsetX, event.offsetY];
    if (event.ctrlKey) inBoth((each) => each.zoomBy(Math.exp(-event.deltaY / 400), about));
    else move(Math.sign(event.deltaY));
  });
  onDrag(
    stage.canvas,
    () => (drag) => inBoth((each) => each.panBy(drag.movementX, drag.movementY)),
  );
}
document.addEventListener("keydown", ({ key, target }) => {
  const frames = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[key];
  if (frames && target !== slider) move(frames);
});
