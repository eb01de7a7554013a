import { element, find } from "../dom.js";
import { inWords, obstacle } from "./draft.js";

const READER_COLOURS = ["#e69f00", "#56b4e9", "#cc79a7", "#f0e442", "#b39dff"];
const MODEL_COLOUR = "#a0abba";

export const comment = find("#comment", HTMLTextAreaElement);
export const reasons = [...element("#reasons").querySelectorAll("input")];

/** What does not change while a case is open. Returns its bands for the timeline. @param {import("./session.js").Case} current */
export function showCase(current) {
  const { disputed, suggestion } = current;
  const caveat = current.simulated_only ? ", learned from simulated data" : "";
  element("#suggestion p").textContent = `Research use only. ${current.suggested_by}${caveat}.`;
  element("#suggestion").hidden = !suggestion;
  if (suggestion)
    element("#suggestion span").textContent = `The model suggests ${inWords(suggestion)}.`;
  const colour = (/** @type {number} */ index) => READER_COLOURS[index % READER_COLOURS.length];
  element("#disputed").hidden = !disputed.length;
  element("#disputed").replaceChildren(
    ...disputed.map((reading, index) => {
      const item = document.createElement("li");
      item.textContent = `Reader ${index + 1}: ${inWords(reading)}${reading.comment && `. “${reading.comment}”`}`;
      item.style.borderColor = colour(index);
      return item;
    }),
  );
  return [...disputed, suggestion].flatMap((one, index) =>
    one?.first_frame && one.last_frame
      ? [
          {
            first: one.first_frame,
            last: one.last_frame,
            colour: one === suggestion ? MODEL_COLOUR : colour(index),
          },
        ]
      : [],
  );
}

/** @param {import("./session.js").Session} session */
function getHeading({ hasUnsubmittedChange, case: { disputed, submitted } }) {
  if (hasUnsubmittedChange) return "Unsubmitted change";
  if (disputed.length) return submitted ? "Your submitted decision" : "Adjudication";
  return submitted ? "Your submitted reading" : "Your reading";
}

/** Show whether the case is submitted, and what limits a change to it. @param {import("./session.js").Session} session */
export function showStatus(session) {
  const { submitted_reading: reading, previous, locked, decision_stands } = session.case;
  element("#task").textContent = getHeading(session);
  element("#unsubmitted").hidden = !session.hasUnsubmittedChange;
  element("#unsubmitted span").textContent = reading && inWords(reading);
  element("#locked").hidden = !locked;
  element("#decision-stands").hidden = !decision_stands;
  find("#skip", HTMLButtonElement).disabled = reading !== null;
  find("#back", HTMLButtonElement).disabled = !previous;
}

/** Show `text` about the previous case, in the room and on its final page. @param {string} text Empty to hide it. */
export function showNotice(text) {
  for (const notice of [element("#notice"), element("#finished-notice")]) {
    notice.textContent = text;
    notice.hidden = !text;
  }
}

/** @param {import("./session.js").Session} session */
export function showDraft({ draft, unsaved, trouble, version, hasUnsubmittedChange, case: current }) {
  for (const [id, frame] of Object.entries({
    first: draft.first_frame,
    last: draft.last_frame,
    best: draft.best_frame,
  })) {
    element(`#${id}`).textContent = String((!draft.reasons.length && frame) || "–");
  }
  for (const box of reasons) box.checked = draft.reasons.includes(box.value);
  if (comment.value !== draft.comment) comment.value = draft.comment;
  element("#submit").ariaDisabled = String(Boolean(obstacle(draft)));
  element("#hint").textContent = obstacle(draft) || `Submits as ${inWords(draft)}.`;
  const hasDraft = current.submitted
    ? hasUnsubmittedChange
    : version > current.version || current.draft;
  const saved = hasDraft ? "Draft saved" : "";
  element("#saving").textContent = !unsaved ? saved : trouble ? "Kept in this browser" : "Saving…";
  showTrouble(trouble);
}

/** @param {import("../api.js").ApiError | null} trouble */
export function showTrouble(trouble) {
  element("#trouble").hidden = !trouble;
  if (!trouble) return;
  const advice = trouble.passing
    ? " Your marks are kept."
    : trouble.code === "taken"
      ? " Skip to go on."
      : "";
  element("#trouble span").textContent = trouble.message + advice;
  element("#sign-in").hidden = trouble.status !== 401;
  element("#choices").hidden = trouble.code !== "changed";
}
