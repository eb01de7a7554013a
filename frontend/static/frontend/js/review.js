import { ROOT, apiError, call, pause, request } from "./api.js";
import { clamp, element, find, onDrag, pen } from "./dom.js";
import { loadDraft, saveDraft } from "./review_drafts.js";

/** Long enough that a double key press cannot pass the next scan too. */
const ADVANCE_DELAY_MS = 400;
/** A shorter drag, in CSS pixels, is a click. */
const MIN_DRAG_DISTANCE = 3;

/** @param {number[]} box @returns {[number, number, number, number]} */
const toRectangle = ([top, left, bottom, right]) => [left, top, right - left, bottom - top];

/** One scan under review. Boxes are [top, left, bottom, right]. */
class Card {
  /** @type {ImageBitmap | null} */
  image = null;
  /** @type {number[]} */
  suggestedCrop = [];
  /** @type {import("./review_drafts.js").ReviewDraft} */
  draft = { crop: [], masks: [] };
  passed = false;
  unsaved = false;

  /** @param {HTMLElement} section */
  constructor(section) {
    const { scan, version, digest } = section.dataset;
    this.section = section;
    this.path = `scans/${scan}/`;
    this.version = Number(version);
    this.draftKey = `${scan}:${version}:${digest}`;
    this.canvas = find("canvas", HTMLCanvasElement, section);
    this.controls = find("fieldset", HTMLFieldSetElement, section);
    this.status = find("[role=status]", HTMLElement, section);
    this.alert = find("[role=alert]", HTMLElement, section);
    this.passButton = this.getButton("pass");
    this.passButton.onclick = () => this.passScan();
    this.passButton.onkeydown = (event) => {
      if (event.repeat && event.key === "Enter") event.preventDefault();
    };
    this.passButton.onfocus = () => {
      if (this.passButton.matches(":focus-visible")) section.scrollIntoView({ block: "nearest" });
    };
    this.getButton("undo").onclick = () => this.editDraft({ masks: this.draft.masks.slice(0, -1) });
    this.getButton("whole").onclick = () =>
      this.editDraft({ crop: [0, 0, this.canvas.height, this.canvas.width] });
    this.getButton("suggested").onclick = () => this.editDraft({ crop: this.suggestedCrop });
    onDrag(this.canvas, (down) => this.startDrag(down));
  }

  /** @param {string} name */
  getButton(name) {
    return find(`[name=${name}]`, HTMLButtonElement, this.section);
  }

  async loadImage() {
    try {
      const response = await request(`${ROOT}${this.path}projection/`);
      this.suggestedCrop = (response.headers.get("Suggested-Crop") ?? "").split(",").map(Number);
      this.image = await createImageBitmap(await response.blob());
    } catch (error) {
      this.status.textContent = "The image did not load. Reload the page.";
      return this.showError(error);
    }
    this.draft = { crop: this.suggestedCrop, masks: [] };
    this.controls.disabled = false;
    this.restoreDraft();
    // Another tab edited a draft. Passing in this one must not drop its masks.
    addEventListener("storage", () => this.controls.disabled || this.restoreDraft());
  }

  restoreDraft() {
    const { crop, masks } = loadDraft(this.draftKey) ?? this.draft;
    this.draft = { crop, masks };
    this.drawDraft();
  }

  /** @param {PointerEvent} down */
  startDrag(down) {
    if (this.controls.disabled || down.button !== 0) return;
    const cropping = find("[name=tool]:checked", HTMLInputElement).value === "crop";
    const [y, x] = this.getPixel(down);
    const { masks } = this.draft;
    return (/** @type {PointerEvent} */ move) => {
      const [row, column] = this.getPixel(move);
      const distance = Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY);
      if (row === y || column === x || distance < MIN_DRAG_DISTANCE) return;
      const box = [Math.min(y, row), Math.min(x, column), Math.max(y, row), Math.max(x, column)];
      this.editDraft(cropping ? { crop: box } : { masks: [...masks, box] });
    };
  }

  /** Return the row and column under the pointer. @param {PointerEvent} event */
  getPixel(event) {
    const { width, height, clientWidth, clientHeight } = this.canvas;
    return [
      clamp((event.offsetY * height) / clientHeight, 0, height),
      clamp((event.offsetX * width) / clientWidth, 0, width),
    ].map(Math.round);
  }

  /** @param {Partial<import("./review_drafts.js").ReviewDraft>} changes */
  editDraft(changes) {
    this.draft = { ...this.draft, ...changes };
    this.unsaved = !saveDraft(this.draftKey, this.draft);
    this.drawDraft();
  }

  drawDraft() {
    if (!this.image) return;
    const { crop, masks } = this.draft;
    const { width, height } = this.canvas;
    const context = pen(this.canvas);
    context.globalCompositeOperation = "source-over";
    context.drawImage(this.image, 0, 0);
    // An additive tint, so that a faint echo outside the crop stays visible.
    context.globalCompositeOperation = "lighter";
    context.fillStyle = "#800000";
    context.fillRect(0, 0, width, height);
    context.globalCompositeOperation = "source-over";
    context.drawImage(this.image, ...toRectangle(crop), ...toRectangle(crop));
    context.fillStyle = "#c01818";
    for (const mask of masks) context.fillRect(...toRectangle(mask));
    this.status.textContent = this.describeErasure();
  }

  describeErasure() {
    const { crop, masks } = this.draft;
    const margins = {
      top: crop[0],
      left: crop[1],
      bottom: this.canvas.height - crop[2],
      right: this.canvas.width - crop[3],
    };
    const parts = Object.entries(margins)
      .filter(([, size]) => size > 0)
      .map(([edge, size]) => `${size} px at the ${edge}`);
    if (masks.length) parts.push(`${masks.length} mask${masks.length > 1 ? "s" : ""}`);
    return `Passing erases ${parts.join(", ") || "nothing"}.`;
  }

  /** The card stays in position afterwards, so that a double click cannot reach another. */
  async passScan() {
    this.controls.disabled = true;
    this.editDraft({});
    try {
      await call("POST", `${this.path}review/`, { ...this.draft, version: this.version });
    } catch (error) {
      this.controls.disabled = false;
      this.passButton.focus();
      return this.showError(error);
    }
    this.passed = true;
    this.alert.hidden = true;
    this.passButton.textContent = "Passed";
    this.passButton.removeAttribute("aria-label");
    this.status.textContent = "Passed. Readers get it once the red parts are erased.";
    await advanceFrom(this);
  }

  /** @param {unknown} error */
  showError(error) {
    const { message, status } = apiError(error);
    this.alert.textContent = message;
    this.alert.hidden = false;
    if (status === 401) {
      const link = Object.assign(document.createElement("a"), {
        href: location.href,
        textContent: "Sign in again",
      });
      this.alert.append(" Your crop and masks are kept. ", link);
    }
  }
}

/** Focus the next scan that is not passed, or load the next page. @param {Card} passedCard */
async function advanceFrom(passedCard) {
  const counter = element("#waiting-count");
  counter.textContent = String(Number(counter.textContent) - 1);
  if (cards.every((card) => card.passed)) return location.reload();
  const focused = document.activeElement;
  await pause(ADVANCE_DELAY_MS);
  if (![focused, document.body].includes(document.activeElement)) return;
  const index = cards.indexOf(passedCard);
  const nextCard = [...cards.slice(index), ...cards].find((card) => !card.passed);
  // After a click the page must not scroll under the pointer.
  if (usingKeyboard) nextCard?.passButton.focus();
}

let usingKeyboard = false;
addEventListener("keydown", () => (usingKeyboard = true));
addEventListener("pointerdown", () => (usingKeyboard = false));
addEventListener("beforeunload", (event) => {
  if (cards.some((card) => card.unsaved && !card.passed)) event.preventDefault();
});

const cards = [...document.querySelectorAll("section.review")].map(
  (section) => new Card(/** @type {HTMLElement} */ (section)),
);
for (const card of cards) card.loadImage();
