import { apiError, call } from "../api.js";
import { clamp, element, find, line } from "../dom.js";
import { ARROWS, STEPS, bind } from "../viewer/keys.js";
import { LANDMARKS, Placement } from "./placement.js";

/** @typedef {import("./placement.js").Name} Name */

const GRAB_RADIUS_PX = 16;
/** Smaller while a click places the next landmark, which may lie close to an earlier one. */
const PLACING_GRAB_RADIUS_PX = 6;
const LARGE_STEP_PX = 10;

/** A reader's own landmarks. The server computes their values, with the model's geometry. */
export class Editor {
  isOpen = false;
  /** @type {Placement | null} */
  #placement = null;
  /** @type {Name} */
  #selectedName = "head_centre";
  /** Where P places the next landmark. */
  #cursor;
  #isPreviewing = false;
  #isSubmitting = false;
  /** Since the last edit. A late preview must not then clear the reason for a refusal. */
  #hasTriedToSave = false;
  #draftKey;
  #labrumCheckbox = find("#with-labrum", HTMLInputElement);

  /**
   * @param {import("../viewer/viewer.js").Viewer} viewer
   * @param {Map<number, import("./outlines.js").Outline>} outlines
   * @param {{scan: number, user: number, saved: any}} options `saved` is the reader's stored landmarks, or null.
   */
  constructor(viewer, outlines, { scan, user, saved }) {
    const { columns, rows } = viewer.picture;
    this.viewer = viewer;
    this.outlines = outlines;
    this.saved = saved && Placement.fromSaved(saved);
    this.path = `scans/${scan}/measurements/`;
    this.#cursor = [columns >> 1, rows >> 1];
    // The size is in the key because a crop moves the anatomy.
    this.#draftKey = `landmarks:${user}:${scan}:${columns}x${rows}`;
    viewer.overlays.push((context) => this.#draw(context));
    viewer.grab = (down) => this.#grab(down);
    this.#bindControls();
    this.#restoreDraft();
  }

  #bindControls() {
    this.#labrumCheckbox.addEventListener("change", () =>
      this.#edit((placement) => (placement.hasLabrum = this.#labrumCheckbox.checked)),
    );
    element("#restart").addEventListener("click", () => {
      const { frame } = this.viewer;
      this.#open(Placement.fromOutline(frame, this.outlines.get(frame)));
    });
    document.querySelector("#retract")?.addEventListener("click", () => this.#submit("DELETE"));
    const when = () => this.isOpen;
    bind([
      { keys: ["m"], help: "Place my own landmarks on this frame", run: () => this.#start() },
      {
        keys: ["p"],
        help: "Place the next landmark at the cross",
        when,
        run: () => this.#placeNext(this.#cursor),
      },
      { keys: ["n"], help: "Pick the next landmark", when, run: () => this.#selectNext() },
      {
        keys: ARROWS,
        shown: "← → ↑ ↓",
        help: "Move the cross, or that landmark",
        when,
        repeats: true,
        run: (index) => this.#moveBy(STEPS[index]),
      },
      {
        keys: ARROWS.map((key) => `Alt+${key}`),
        shown: "Alt+arrows",
        help: "While measuring, move it ten pixels",
        when,
        repeats: true,
        run: (index) => this.#moveBy(STEPS[index].map((step) => step * LARGE_STEP_PX)),
      },
      {
        keys: ["Backspace"],
        help: "Remove that landmark, to place it again",
        when,
        run: () => this.#removeSelected(),
      },
      { keys: ["Enter"], help: "Save my measurement", when, run: () => this.#save() },
      { keys: ["Escape"], shown: "Esc", help: "Stop measuring", when, run: () => this.#close() },
    ]);
  }

  /** Whether the reader has placed something that the server does not have. */
  get #hasUnsavedPoints() {
    const serialize = (/** @type {Placement | null} */ placement) =>
      JSON.stringify(placement?.toLandmarks());
    return (
      Boolean(this.#placement?.hasOwnPoint) && serialize(this.#placement) !== serialize(this.saved)
    );
  }

  #restoreDraft() {
    const draft = JSON.parse(sessionStorage.getItem(this.#draftKey) ?? "null");
    if (!draft) return;
    this.#placement = new Placement(draft.placement);
    if (draft.isOpen && this.#hasUnsavedPoints) this.#start();
  }

  #storeDraft() {
    const draft = { placement: this.#placement, isOpen: this.isOpen };
    if (this.#hasUnsavedPoints) sessionStorage.setItem(this.#draftKey, JSON.stringify(draft));
    else sessionStorage.removeItem(this.#draftKey);
  }

  /** Return to unsaved landmarks if there are any; otherwise start on the frame on screen. */
  #start() {
    const { frame } = this.viewer;
    if (this.#placement && this.#hasUnsavedPoints) this.#open(this.#placement);
    else if (this.saved?.frame === frame) this.#open(new Placement(this.saved));
    else this.#open(Placement.fromOutline(frame, this.outlines.get(frame)));
  }

  /** @param {Placement} placement */
  #open(placement) {
    this.#placement = placement;
    this.isOpen = true;
    this.#labrumCheckbox.checked = placement.hasLabrum;
    this.viewer.go(placement.frame);
    element("#stage").focus();
    this.#render();
  }

  #close() {
    this.isOpen = false;
    this.#render();
  }

  /** Apply `change` with the landmarks' frame on screen. @param {(placement: Placement) => unknown} change */
  #edit(change) {
    const placement = this.#placement;
    if (!placement) return;
    if (!placement.placedNames.length) placement.frame = this.viewer.frame;
    this.viewer.go(placement.frame);
    change(placement);
    this.#render();
  }

  #selectNext() {
    this.#edit(({ placedNames: names }) => {
      const index = (names.indexOf(this.#selectedName) + 1) % names.length;
      this.#selectedName = names[index] ?? this.#selectedName;
    });
  }

  /** @param {number[]} point */
  #placeNext(point) {
    this.#edit((placement) => {
      if (!placement.missingName) return;
      this.#selectedName = placement.missingName;
      this.#cursor = point;
      placement.setPoint(this.#selectedName, point);
    });
  }

  #removeSelected() {
    this.#edit((placement) => {
      this.#cursor = placement.points[this.#selectedName] ?? this.#cursor;
      placement.points[this.#selectedName] = null;
    });
  }

  /** @param {number[]} offset Columns and rows. */
  #moveBy(offset) {
    const { columns, rows } = this.viewer.picture;
    const shift = (/** @type {number[]} */ point) => point.map((at, axis) => at + offset[axis]);
    this.#edit((placement) => {
      if (placement.missingName)
        this.#cursor = shift(this.#cursor).map((at, axis) =>
          clamp(at, 0, [columns, rows][axis] - 1),
        );
      else placement.setPoint(this.#selectedName, shift(placement.getPoint(this.#selectedName)));
    });
  }

  /** The placement, if it is being edited and belongs on the frame on screen. */
  get #visiblePlacement() {
    const placement = this.isOpen ? this.#placement : null;
    const isElsewhere = placement?.placedNames.length && placement.frame !== this.viewer.frame;
    return isElsewhere ? null : placement;
  }

  /** @param {PointerEvent} down */
  #grab(down) {
    const { stage } = this.viewer;
    const placement = this.#visiblePlacement;
    if (!placement) return;
    const { missingName } = placement;
    const getDistance = (/** @type {Name} */ name) => {
      const [x, y] = stage.toScreen(placement.getPoint(name));
      return Math.hypot(x - down.offsetX, y - down.offsetY);
    };
    const nearestName = placement.placedNames
      // A sharp rim lies on the ilium's line, where that line's own points may be.
      .filter((name) => !(missingName === "rim" && name.startsWith("ilium")))
      .filter(
        (name) => getDistance(name) <= (missingName ? PLACING_GRAB_RADIUS_PX : GRAB_RADIUS_PX),
      )
      .sort((first, second) => getDistance(first) - getDistance(second))
      .at(0);
    if (nearestName) this.#edit(() => (this.#selectedName = nearestName));
    else if (missingName) this.#placeNext(stage.toPicture(down));
    else return () => {};
    return (/** @type {PointerEvent} */ move) =>
      this.#edit(() => placement.setPoint(this.#selectedName, stage.toPicture(move)));
  }

  #render() {
    const missingName = this.#placement?.missingName;
    if (!this.#placement?.names.includes(this.#selectedName)) this.#selectedName = "head_centre";
    for (const part of document.querySelectorAll("#editor, .mine"))
      part.toggleAttribute("hidden", !this.isOpen);
    element("#placing").hidden = !missingName;
    element("#adjusting").hidden = Boolean(missingName);
    element("#next-landmark").textContent = missingName ? LANDMARKS[missingName].label : "";
    element("#selected-landmark").textContent = LANDMARKS[this.#selectedName].label;
    this.#hasTriedToSave = false;
    this.#storeDraft();
    this.viewer.redraw();
    this.#updateValues();
  }

  /** The landmarks on screen, once each is placed. */
  get #completeLandmarks() {
    const placement = this.#placement;
    return this.isOpen && placement && !placement.missingName ? placement.toLandmarks() : null;
  }

  /** Request the values, one request at a time, until they are those of the points on screen. */
  async #updateValues() {
    if (this.#isPreviewing) return;
    this.#isPreviewing = true;
    for (let requested = ""; requested !== JSON.stringify(this.#completeLandmarks);) {
      const landmarks = this.#completeLandmarks;
      requested = JSON.stringify(landmarks);
      let values = null;
      try {
        if (landmarks) values = await call("POST", `${this.path}preview/`, landmarks);
        if (!this.#hasTriedToSave) showProblem("");
      } catch (error) {
        showApiError(error);
      }
      for (const cell of /** @type {NodeListOf<HTMLElement>} */ (
        document.querySelectorAll("[data-value]")
      )) {
        const value = values?.[cell.dataset.value ?? ""];
        cell.textContent = typeof value === "number" ? value.toFixed(1) + cell.dataset.unit : "—";
      }
    }
    this.#isPreviewing = false;
  }

  #save() {
    const placement = this.#placement;
    const { columns, rows } = this.viewer.picture;
    if (!placement) return;
    this.#hasTriedToSave = true;
    if (placement.missingName)
      showProblem(`Not saved: "${LANDMARKS[placement.missingName].label}" is not placed yet.`);
    else if (!placement.hasOwnPoint)
      showProblem("Not saved: these are the model's landmarks. Move them to where you see them.");
    else this.#submit("POST", { ...placement.toLandmarks(), image_size: [columns, rows] });
  }

  /** Save or retract, then reload the page. @param {string} method @param {object} [body] */
  async #submit(method, body) {
    if (this.#isSubmitting) return;
    this.#isSubmitting = true;
    try {
      await call(method, this.path, body);
      if (body) sessionStorage.removeItem(this.#draftKey);
      location.reload();
    } catch (error) {
      this.#isSubmitting = false;
      showApiError(error);
    }
  }

  /** @param {CanvasRenderingContext2D} context */
  #draw(context) {
    const placement = this.#visiblePlacement;
    const isElsewhere = this.isOpen && !placement;
    element("#elsewhere").hidden = !isElsewhere;
    if (isElsewhere) element("#landmark-frame").textContent = String(this.#placement?.frame);
    placement?.draw(context, this.viewer, this.#selectedName);
    if (!placement?.missingName) return;
    const [x, y] = this.viewer.stage.toScreen(this.#cursor);
    const { colour } = LANDMARKS[placement.missingName];
    for (const [dx, dy] of STEPS)
      line(context, [x + 4 * dx, y + 4 * dy], [x + 14 * dx, y + 14 * dy], colour, 2);
  }
}

/** @param {string} message */
function showProblem(message, isSignedOut = false) {
  element("#editor-problem").textContent = message;
  element("#editor-sign-in").hidden = !isSignedOut;
  if (message)
    element(isSignedOut ? "#editor-sign-in" : "#editor-problem").scrollIntoView({
      block: "nearest",
    });
}

/** @param {unknown} error */
function showApiError(error) {
  const { message, status } = apiError(error);
  const unavailable = "This scan has returned to privacy review, or was discarded or withdrawn.";
  showProblem(status === 404 ? unavailable : message, status === 401);
}
