/**
 * @typedef {object} Draft
 * @property {number | null} first_frame
 * @property {number | null} last_frame
 * @property {number | null} best_frame
 * @property {string[]} reasons
 * @property {string} comment
 * @property {number | null} [seconds]
 */

/** @type {Draft} */
export const EMPTY = {
  first_frame: null,
  last_frame: null,
  best_frame: null,
  reasons: [],
  comment: "",
};

/** Why the draft cannot be submitted; empty if it can. @param {Draft} draft */
export function obstacle({ first_frame: first, last_frame: last, best_frame: best, reasons }) {
  if (reasons.length) return "";
  if (!first && !last) return "Mark the first and last frame, or give a reason.";
  if (!first || !last) return `Now mark the ${first ? "last" : "first"} frame.`;
  if (first > last) return "The last frame comes before the first.";
  if (best && (best < first || best > last)) return "The best frame lies outside the range.";
  return "";
}

/** A reason outranks the marks, which are kept in case it is unticked. @param {Draft} draft */
export function asReading(draft) {
  if (!draft.reasons.length) return { ...draft, adequate: true };
  return { ...draft, first_frame: null, last_frame: null, best_frame: null, adequate: false };
}

/**
 * Return a string that is equal for two drafts if they would be stored as the same reading.
 * @param {Draft} draft
 */
export function getFingerprint(draft) {
  const { first_frame, last_frame, best_frame, reasons, comment } = asReading(draft);
  return JSON.stringify([first_frame, last_frame, best_frame, [...reasons].sort(), comment.trim()]);
}

/** @param {Draft} draft */
export function inWords(draft) {
  if (draft.reasons.length) return `inadequate (${draft.reasons.join(", ").replaceAll("_", " ")})`;
  return `adequate, frames ${draft.first_frame}–${draft.last_frame}`;
}
