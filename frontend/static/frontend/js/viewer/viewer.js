import { clamp, element, find, line } from "../dom.js";
import { listenForGestures } from "./gestures.js";
import { greyMap } from "./greys.js";
import { ARROWS, STEPS, bind } from "./keys.js";
import { Section } from "./sections.js";
import { Stage } from "./stage.js";
import { CURSOR, drawTimeline } from "./timeline.js";

const CINE_MILLISECONDS = 50;

/** The slice viewer that the reading room and the result page share. Frames count from 1. */
export class Viewer {
  frame = 1;
  crosshair = [0, 0];
  /** @type {{first?: number | null, last?: number | null, best?: number | null}} */
  range = {};
  /** @type {import("./timeline.js").Band[]} */
  bands = [];
  /** @type {number[]} */
  curve = [];
  /** @type {import("./stage.js").Overlay[]} */
  overlays = [];
  /**
   * Set by a page on which the range can be changed.
   * @type {((end: "first" | "last", frame: number, starting: boolean) => unknown) | null}
   */
  onDragEnd = null;
  /** Lets a page take over a drag. @type {((down: PointerEvent) => ((move: PointerEvent) => void) | void) | null} */
  grab = null;

  /** @type {import("./frames.js").Frames | null} */
  #frames = null;
  #map = greyMap(256, 128);
  #due = false;
  #cine = 0;
  #holder = element("#stage");
  #slider = find("#slider", HTMLInputElement);
  #dials = ["#window", "#level"].map((selector) => find(selector, HTMLInputElement));
  stage = new Stage(find("canvas", HTMLCanvasElement, this.#holder));
  #sections = [
    new Section(find("#across", HTMLCanvasElement), 0, this),
    new Section(find("#above", HTMLCanvasElement), 1, this),
  ];

  constructor() {
    this.#slider.addEventListener("input", () => this.go(this.#slider.valueAsNumber));
    for (const dial of this.#dials)
      dial.addEventListener("input", () => this.setGreys(this.greys[0], this.greys[1]));
    new ResizeObserver(() => this.redraw()).observe(this.#holder);
    listenForGestures(this);
    this.#bindKeys();
  }

  get picture() {
    if (!this.#frames) throw new Error("No scan is open.");
    return this.#frames.picture;
  }

  /** Window and level. */
  get greys() {
    return this.#dials.map((dial) => dial.valueAsNumber);
  }

  /** Whether the current frame's pixels have arrived. */
  get showing() {
    return this.#frames?.loaded.has(this.frame) ?? false;
  }

  /** @param {import("./frames.js").Frames} frames */
  open(frames) {
    this.#frames?.close();
    this.#frames = frames;
    frames.onChange = () => this.redraw();
    const { kind, frames: count, columns, rows, side, manoeuvre, age_days: age } = frames.picture;
    element("#facts").textContent =
      `${side.toUpperCase()} hip · ${manoeuvre} · ${age === null ? "age unknown" : `${age} days old`}`;
    element("#sections").hidden = kind !== "volume";
    element("#cine").hidden = element(".timeline").hidden = count === 1;
    this.#slider.max = String(count);
    this.crosshair = [Math.floor(columns * 0.6), rows >> 1];
    [this.stage.zoom, this.stage.pan] = [1, [0, 0]];
    this.#play(false);
    this.go(frames.focus);
    this.#holder.focus();
  }

  /** @param {number} frame */
  go(frame) {
    if (!this.#frames) return;
    this.frame = clamp(frame, 1, this.picture.frames);
    this.#frames.lookAt(this.frame);
    this.redraw();
  }

  /** Move the two sections to this column and row. @param {number[]} point */
  aim([column, row]) {
    this.crosshair = [
      clamp(column, 0, this.picture.columns - 1),
      clamp(row, 0, this.picture.rows - 1),
    ].map(Math.round);
    this.redraw();
  }

  /** @param {number} window @param {number} level */
  setGreys(window, level) {
    [this.#dials[0].valueAsNumber, this.#dials[1].valueAsNumber] = [window, level];
    this.#map = greyMap(this.greys[0], this.greys[1]);
    this.redraw();
  }

  redraw() {
    if (this.#due) return;
    this.#due = true;
    requestAnimationFrame(() => {
      this.#due = false;
      if (this.#frames) this.#draw(this.#frames);
    });
  }

  /** @param {import("./frames.js").Frames} frames */
  #draw(frames) {
    const { picture } = frames;
    const volume = picture.kind === "volume";
    this.stage.draw(
      picture,
      frames.loaded.get(this.frame),
      this.#map,
      volume ? [this.#ticks, ...this.overlays] : this.overlays,
    );
    if (volume) for (const section of this.#sections) section.draw(frames, this.#map);
    drawTimeline(find("#timeline", HTMLCanvasElement), this, frames);
    this.#slider.valueAsNumber = this.frame;
    element("#position").textContent = `${this.frame} / ${picture.frames}`;
    element("#loading").textContent =
      frames.problem ||
      (frames.complete && this.showing
        ? ""
        : `Loading ${Math.floor((100 * frames.loaded.size) / frames.capacity)} %`);
    Object.assign(this.#holder.dataset, {
      source: picture.url,
      frame: this.showing ? this.frame : "",
      complete: frames.complete,
    });
  }

  /** Where the sections cut, marked at the edges so that nothing covers the anatomy. @type {import("./stage.js").Overlay} */
  #ticks = (context, stage) => {
    const [x, y] = stage.toScreen(this.crosshair);
    const [left, top] = stage.corner;
    const [right, bottom] = stage.toScreen([this.picture.columns - 0.5, this.picture.rows - 0.5]);
    for (const edge of [top, bottom - 10]) line(context, [x, edge], [x, edge + 10], CURSOR);
    for (const edge of [left, right - 10]) line(context, [edge, y], [edge + 10, y], CURSOR);
  };

  /** Loop the marked range, or the whole scan. @param {boolean} playing */
  #play(playing) {
    clearInterval(this.#cine);
    element("#cine").textContent = playing ? "Pause" : "Play";
    const advance = () => {
      const { first, last } = this.range;
      const [start, end] = first && last && first < last ? [first, last] : [1, this.picture.frames];
      if (this.showing) this.go(this.frame >= start && this.frame < end ? this.frame + 1 : start);
    };
    this.#cine = playing ? setInterval(advance, CINE_MILLISECONDS) : 0;
  }

  #bindKeys() {
    /** @param {import("./keys.js").Binding} binding */
    const onOpenScan = (binding) => ({
      ...binding,
      when: () => this.#frames !== null,
      run: (/** @type {number} */ index) => {
        binding.run(index);
        this.redraw();
      },
    });
    const jump = (/** @type {number | null | undefined} */ frame) => frame && this.go(frame);
    /** @type {import("./keys.js").Binding[]} */
    const bindings = [
      {
        keys: ARROWS,
        shown: "← → ↑ ↓",
        help: "Step one frame",
        repeats: true,
        run: (index) => this.go(this.frame + (index % 2 ? 1 : -1)),
      },
      {
        keys: ["PageUp", "PageDown"],
        help: "Step ten frames",
        repeats: true,
        run: (index) => this.go(this.frame + (index ? 10 : -10)),
      },
      {
        keys: ["Home", "End"],
        help: "Go to the scan's start or end",
        run: (index) => this.go(index ? this.picture.frames : 1),
      },
      {
        keys: ["[", "]"],
        help: "Go to the range's first or last frame",
        run: (index) => jump(index ? this.range.last : this.range.first),
      },
      {
        keys: [" "],
        shown: "Space",
        help: "Play the range in a loop",
        run: () => this.#play(!this.#cine),
      },
      {
        keys: ["-", "+", "="],
        shown: "− +",
        help: "Zoom",
        repeats: true,
        run: (index) => this.stage.zoomBy(index ? 1.25 : 0.8),
      },
      {
        keys: ARROWS.map((key) => `Shift+${key}`),
        shown: "Shift+arrows",
        help: "Pan",
        repeats: true,
        run: (index) => this.stage.panBy(30 * STEPS[index][0], 30 * STEPS[index][1]),
      },
      {
        keys: ARROWS.map((key) => `Alt+${key}`),
        shown: "Alt+arrows",
        help: "Move the two sections",
        repeats: true,
        run: (index) => this.aim(this.crosshair.map((at, axis) => at + 3 * STEPS[index][axis])),
      },
      {
        keys: ["r"],
        help: "Reset zoom, window and level",
        run: () => {
          [this.stage.zoom, this.stage.pan] = [1, [0, 0]];
          this.setGreys(256, 128);
        },
      },
    ];
    bind(bindings.map(onOpenScan));
  }
}
