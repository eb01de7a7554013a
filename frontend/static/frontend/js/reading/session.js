import { ApiError, apiError, call } from "../api.js";
import { EMPTY, asReading, getFingerprint } from "./draft.js";

/** @typedef {import("./draft.js").Draft} Draft */
/**
 * @typedef {object} Case
 * @property {string} id
 * @property {number} version
 * @property {import("../viewer/frames.js").Picture} picture
 * @property {number} picture_version
 * @property {boolean} locked
 * @property {boolean} submitted
 * @property {Draft | null} submitted_reading
 * @property {Draft | null} draft
 * @property {boolean} decision_stands
 * @property {Draft | null} suggestion
 * @property {string | null} suggested_by
 * @property {boolean | null} simulated_only
 * @property {Draft[]} disputed
 * @property {string | null} previous
 */

const SAVE_AFTER = 400;
const RETRY_AFTER = 2000;
const IDLE_SECONDS = 60;

/** One case's draft: its undo history, its time, and getting it safely to the server. */
export class Session {
  /** For each undoable change, the previous values of the fields that it set. @type {Partial<Draft>[]} */
  #history = [];
  /** Fingerprints of the drafts sent since the last successful response. @type {Set<string>} */
  #unacknowledged;
  #timer = 0;
  #touched = performance.now();
  /** Requests go one at a time, because each names the version that the last one returned. */
  #line = Promise.resolve();
  #over = false;
  unsaved = false;
  /** Whether the server has responded 404 for the case. */
  unavailable = false;
  /** @type {ApiError | null} */
  trouble = null;

  /** @param {Case} current @param {() => void} onChange */
  constructor(current, onChange) {
    this.case = current;
    this.onChange = onChange;
    this.key = `ddhlab-draft-${current.id}`;
    // What a lost connection or an expired sign-in kept from the server waits in this browser.
    const local = JSON.parse(localStorage.getItem(this.key) ?? "null");
    /** @type {Draft} */
    this.draft = local?.draft ?? current.draft ?? EMPTY;
    /** @type {number} */
    this.version = local?.version ?? current.version;
    this.seconds = this.draft.seconds ?? 0;
    this.#unacknowledged = new Set(local?.unacknowledged);
    if (local) this.#keep();
  }

  /** Whether the draft differs from a reading that was already submitted. */
  get hasUnsubmittedChange() {
    const reading = this.case.submitted_reading;
    return reading !== null && getFingerprint(reading) !== getFingerprint(this.draft);
  }

  /** Count the time since the last sign of life, unless the reader was away. */
  tick() {
    const now = performance.now();
    this.seconds += Math.min((now - this.#touched) / 1000, IDLE_SECONDS);
    this.#touched = now;
  }

  /** @param {Partial<Draft>} changes @param {boolean} [undoable] False while a drag or typing goes on. */
  change(changes, undoable = true) {
    if (undoable) {
      const previousEntries = Object.entries(this.draft).filter(([name]) => name in changes);
      this.#history.push(Object.fromEntries(previousEntries));
    }
    this.draft = { ...this.draft, ...changes };
    this.#keep();
    this.onChange();
  }

  /** Set the comment. No later undo overwrites it. @param {string} comment */
  setComment(comment) {
    for (const previousValues of this.#history) delete previousValues.comment;
    this.change({ comment }, false);
  }

  /** Reset the draft to the submitted reading. This can be undone. */
  discardChange() {
    if (this.case.submitted_reading) this.change(this.case.submitted_reading);
  }

  undo() {
    const earlier = this.#history.pop();
    if (earlier) this.change(earlier, false);
  }

  /** Settle a clash with another tab. @param {boolean} keepMine */
  async resolve(keepMine) {
    /** @type {Case} */
    const latest = await call("GET", `cases/${this.case.id}/`);
    [this.case, this.version, this.trouble] = [latest, latest.version, null];
    this.#unacknowledged.clear();
    if (keepMine) return this.change({}, false);
    this.#history.push({ ...this.draft });
    this.draft = latest.draft ?? EMPTY;
    this.#forget();
    this.onChange();
  }

  /** @returns {Promise<{decision_stands: boolean} | null>} The stored reading, or null on failure. */
  async submit() {
    clearTimeout(this.#timer);
    let reading = null;
    await this.#inTurn(async () => {
      reading = await this.#sendWrite("POST", "reading", () => asReading(this.#body()));
      this.#over = true;
      this.#forget();
    });
    return reading;
  }

  /** Stop, because another case opens. What is unsaved stays in this browser for its return. */
  close() {
    this.#over = true;
    if (this.trouble?.code === "taken") this.#forget();
  }

  #body() {
    this.tick();
    return {
      ...this.draft,
      seconds: Math.min(Math.round(this.seconds * 10) / 10, 86400),
      version: this.version,
    };
  }

  #keep() {
    this.unsaved = true;
    this.#writeLocalStorage();
    this.#saveIn(SAVE_AFTER);
  }

  #writeLocalStorage() {
    const unacknowledged = [...this.#unacknowledged];
    const state = { draft: this.#body(), version: this.version, unacknowledged };
    localStorage.setItem(this.key, JSON.stringify(state));
  }

  /**
   * Send a write, and retry it once if it conflicts only with this page's own earlier write.
   * @param {string} method @param {string} resource @param {() => object} getBody
   */
  async #sendWrite(method, resource, getBody) {
    const sendRequest = async () => {
      this.#unacknowledged.add(getFingerprint(this.draft));
      if (this.unsaved) this.#writeLocalStorage();
      const response = await call(method, `cases/${this.case.id}/${resource}/`, getBody());
      this.#unacknowledged.clear();
      return response;
    };
    try {
      return await sendRequest();
    } catch (error) {
      if (apiError(error).code !== "changed" || !(await this.#adoptOwnWrite())) throw error;
      return sendRequest();
    }
  }

  /** Take the server's version if it holds a write whose response was lost. Return whether it does. */
  async #adoptOwnWrite() {
    /** @type {Case} */
    const latest = await call("GET", `cases/${this.case.id}/`);
    if (!latest.draft || !this.#unacknowledged.has(getFingerprint(latest.draft))) return false;
    // An adjudicator must see the readings that changed.
    if (JSON.stringify(latest.disputed) !== JSON.stringify(this.case.disputed)) return false;
    this.case = latest;
    this.version = latest.version;
    return true;
  }

  #forget() {
    this.unsaved = false;
    localStorage.removeItem(this.key);
  }

  /** @param {number} milliseconds */
  #saveIn(milliseconds) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.flush(), milliseconds);
  }

  /** Save now. */
  flush() {
    return this.#inTurn(async () => {
      if (!this.unsaved) return;
      const sent = this.draft;
      this.version = (await this.#sendWrite("PUT", "draft", () => this.#body())).version;
      if (this.draft === sent) this.#forget();
      else this.#keep();
    });
  }

  /** @param {() => Promise<void>} work */
  #inTurn(work) {
    return (this.#line = this.#line.then(async () => {
      if (this.#over) return;
      try {
        await work();
        this.trouble = null;
      } catch (error) {
        this.trouble = apiError(error);
        if (this.trouble.passing && this.unsaved) this.#saveIn(RETRY_AFTER);
        if (this.trouble.status === 404) this.unavailable = true;
        if (this.trouble.code === "locked") {
          // A locked study refuses the reading, but accepts the draft.
          this.case.locked = true;
          this.trouble = null;
          this.#saveIn(0);
        }
      }
      this.onChange();
    }));
  }
}
