import { apiError, call, pause } from "../api.js";
import { clamp, element } from "../dom.js";
import { Frames } from "../viewer/frames.js";
import { bind } from "../viewer/keys.js";
import { Viewer } from "../viewer/viewer.js";
import { obstacle } from "./draft.js";
import { comment, reasons, showCase, showDraft, showNotice, showStatus, showTrouble } from "./panel.js";
import { Session } from "./session.js";

/** @typedef {import("./session.js").Case} Case */
/** @typedef {{case: Case, frames: Frames}} Opened */

const UNAVAILABLE_NOTICE =
  "That scan is no longer available, and nothing more was submitted for it. It is back in " +
  "privacy review, was discarded or withdrawn, or no longer needs an adjudicator.";
const DECISION_NOTICE = "Your edit was recorded. The adjudicator's decision stands.";

const room = element("#room");
const requestedCaseId = new URLSearchParams(location.search).get("case");
const viewer = new Viewer();
/** @type {Session | null} */
let session = null;
/** The next case, claimed while this one is read. @type {Promise<Opened | null> | null} */
let ahead = null;
/** @type {Frames | null} */
let displayedFrames = null;
/** @type {string | null} */
let lastSubmitted = null;
let busy = false;

/** Start fetching the frame that the case should open on. @param {Case} current @returns {Opened} */
function prepare(current) {
  const { disputed, draft, picture } = current;
  const [firsts, lasts] = [
    disputed.map((one) => one.first_frame),
    disputed.map((one) => one.last_frame),
  ].map((ends) => ends.filter((end) => end !== null));
  const spread = (/** @type {number[]} */ ends) => Math.max(...ends) - Math.min(...ends);
  const inDispute = spread(lasts) > spread(firsts) ? lasts : firsts;
  const focus = inDispute.length
    ? (Math.min(...inDispute) + Math.max(...inDispute)) / 2
    : (draft?.first_frame ?? (picture.frames + 1) / 2);
  return {
    case: current,
    frames: new Frames(picture, clamp(Math.floor(focus), 1, picture.frames)),
  };
}

/** @param {string | null} after */
async function claim(after) {
  const current = await call("POST", `studies/${room.dataset.study}/next-case/`, { after });
  return current && prepare(current);
}

/** Fetch a case by its ID. Return null if it is unavailable. @param {string} id @returns {Promise<Case | null>} */
async function fetchCase(id) {
  try {
    return await call("GET", `cases/${id}/`);
  } catch (error) {
    if (apiError(error).status === 404) return null;
    throw error;
  }
}

/** Check the prefetched case again, since its scan may have been hidden or masked after the fetch. */
function revalidateAhead() {
  ahead &&= ahead.then(async (opened) => {
    const latest = opened && (await fetchCase(opened.case.id).catch(() => null));
    if (!latest) return null;
    const isSameImage = latest.picture_version === opened.case.picture_version;
    return isSameImage ? { case: latest, frames: opened.frames } : prepare(latest);
  });
}

/** Return the URL of the page that opened case `id` for editing, if any. @param {string} id */
const getReturnUrl = (id) => (id === requestedCaseId && room.dataset.returnUrl) || "";

/** @param {Opened | null} opened */
function show(opened) {
  const returnUrl = opened ? getReturnUrl(opened.case.id) : "";
  const query = opened && new URLSearchParams({ case: opened.case.id });
  if (returnUrl) query?.set("next", returnUrl);
  element("#submit span").textContent = returnUrl ? "Submit and return" : "Submit and next";
  room.hidden = !opened;
  element("#finished").hidden = Boolean(opened);
  element("#back-again").hidden = !lastSubmitted;
  history.replaceState(null, "", query ? `?${query}` : location.pathname);
  session = opened && new Session(opened.case, refresh);
  if (!opened) return;
  if (!opened.case.submitted) opened.case.previous = lastSubmitted ?? opened.case.previous;
  viewer.bands = showCase(opened.case);
  displayedFrames = opened.frames;
  viewer.open(opened.frames);
  opened.frames.onChange = () => {
    viewer.redraw();
    if (opened.frames.problem) checkAvailability();
  };
  refresh();
  // Not at once: the frames on screen come first.
  ahead = opened.case.submitted
    ? null
    : opened.frames.first
        .then(() => pause(150))
        .then(() => claim(opened.case.id))
        .catch(() => null);
}

function refresh() {
  if (!session) return;
  const { first_frame: first, last_frame: last, best_frame: best, reasons: given } = session.draft;
  viewer.range = given.length ? {} : { first, last, best };
  viewer.redraw();
  showDraft(session);
  showStatus(session);
  leaveUnavailableCase();
}

/** Find out whether frames fail to load because the case has become unavailable. */
async function checkAvailability() {
  const checkedSession = session;
  if (!checkedSession) return;
  const latest = await fetchCase(checkedSession.case.id).catch(() => checkedSession.case);
  checkedSession.unavailable ||= latest === null;
  leaveUnavailableCase();
}

/** Open the next case if the one on screen is unavailable. */
function leaveUnavailableCase() {
  if (!session?.unavailable) return;
  alone(async () => {
    session?.close();
    displayedFrames?.close();
    viewer.redraw();
    showNotice(UNAVAILABLE_NOTICE);
    revalidateAhead();
    await showNext();
  });
}

async function showNext() {
  const claimed = await ahead;
  session = ahead = null;
  show(claimed ?? (await untilReached(() => claim(null))));
}

/** @template T @param {() => Promise<T>} attempt @returns {Promise<T>} */
async function untilReached(attempt) {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!apiError(error).passing) throw error;
      showTrouble(apiError(error));
      await pause(2000);
    }
  }
}

/** One change of case at a time, so that a second Enter cannot submit the next scan. @param {() => Promise<unknown>} work */
async function alone(work) {
  if (busy) return;
  busy = true;
  try {
    await work();
  } catch (error) {
    showTrouble(apiError(error));
  } finally {
    busy = false;
  }
  leaveUnavailableCase();
}

async function submit() {
  if (!session || obstacle(session.draft)) return;
  const { id } = session.case;
  // This runs in parallel with the submission, so it does not delay the next case.
  revalidateAhead();
  const reading = await session.submit();
  if (!reading) return;
  if (getReturnUrl(id)) return location.assign(getReturnUrl(id));
  lastSubmitted = id;
  showNotice(reading.decision_stands ? DECISION_NOTICE : "");
  await showNext();
}

async function skip() {
  if (!session) return;
  // The claim ahead extends this one, so it must not arrive after the skip.
  revalidateAhead();
  await ahead;
  const leaving = session;
  await leaving.flush();
  await call("POST", `cases/${leaving.case.id}/skip/`).catch((error) => {
    // A case that has become unavailable needs no skip.
    if (apiError(error).status !== 404) throw error;
  });
  leaving.close();
  showNotice("");
  await showNext();
}

async function back() {
  const id = session ? session.case.previous : lastSubmitted;
  if (!id) return;
  const previousCase = await fetchCase(id);
  showNotice(previousCase ? "" : UNAVAILABLE_NOTICE);
  if (!previousCase) {
    lastSubmitted = null;
    element("#back-again").hidden = true;
    if (session) session.case.previous = (await fetchCase(session.case.id))?.previous ?? null;
    return refresh();
  }
  const opened = prepare(previousCase);
  await session?.flush();
  session?.close();
  show(opened);
}

/** @param {Partial<import("./draft.js").Draft>} changes @param {boolean} [undoable] */
const change = (changes, undoable) => !busy && session?.change(changes, undoable);

/** @param {"first_frame" | "last_frame"} end */
function mark(end) {
  if (!viewer.showing) return;
  const still = viewer.picture.frames === 1 && { first_frame: 1, last_frame: 1 };
  change({ [end]: viewer.frame, ...still, reasons: [] });
}

/** @param {"first_frame" | "last_frame"} end @param {number} by */
function nudge(end, by) {
  const frame = session?.draft[end];
  if (!frame) return;
  viewer.go(frame + by);
  change({ [end]: viewer.frame, reasons: [] });
}

/** @param {HTMLInputElement} toggled */
function toggleReason(toggled) {
  const ticked = (/** @type {HTMLInputElement} */ box) =>
    Boolean(session?.draft.reasons.includes(box.value)) !== (box === toggled);
  change({ reasons: reasons.filter(ticked).map((box) => box.value) });
}

/** @param {boolean} keepMine */
async function resolve(keepMine) {
  if (!session) return;
  await session.resolve(keepMine);
  viewer.bands = showCase(session.case);
}

function accept() {
  const suggestion = session?.case.suggestion;
  if (!suggestion) return;
  const { first_frame, last_frame, best_frame, reasons } = suggestion;
  change({ first_frame, last_frame, best_frame, reasons });
}

bind([
  { keys: ["f"], help: "Mark the first diagnostic frame", run: () => mark("first_frame") },
  { keys: ["l"], help: "Mark the last diagnostic frame", run: () => mark("last_frame") },
  { keys: ["Enter"], help: "Submit, and open the next scan", run: () => alone(submit) },
  {
    keys: ["b"],
    help: "Mark or unmark the best frame",
    run: () =>
      viewer.showing &&
      change({ best_frame: session?.draft.best_frame === viewer.frame ? null : viewer.frame }),
  },
  {
    keys: ["q", "w"],
    help: "Nudge the first frame",
    repeats: true,
    run: (index) => nudge("first_frame", index ? 1 : -1),
  },
  {
    keys: ["o", "p"],
    help: "Nudge the last frame",
    repeats: true,
    run: (index) => nudge("last_frame", index ? 1 : -1),
  },
  {
    keys: reasons.map((_, index) => String(index + 1)),
    shown: `1–${reasons.length}`,
    help: "Inadequate, for this reason",
    run: (index) => toggleReason(reasons[index]),
  },
  { keys: ["a"], help: "Accept the suggestion, in assisted reading", run: accept },
  { keys: ["c"], help: "Comment; Esc returns to the picture", run: () => comment.focus() },
  { keys: ["z"], help: "Undo", run: () => !busy && session?.undo() },
  { keys: ["s"], help: "Skip this scan", run: () => element("#skip").matches(":enabled") && alone(skip) },
  { keys: ["u"], help: "Back to my previous case", run: () => alone(back) },
]);
/** @param {string} end @param {number} frame @param {boolean} starting */
viewer.onDragEnd = (end, frame, starting) => change({ [`${end}_frame`]: frame }, starting);
for (const box of reasons) box.addEventListener("change", () => toggleReason(box));
comment.addEventListener("input", () => !busy && session?.setComment(comment.value));
comment.addEventListener("keydown", (event) => event.key === "Escape" && element("#stage").focus());
element("#discard-change").addEventListener("click", () => {
  if (!busy) session?.discardChange();
  element("#stage").focus();
});
element("#mine").addEventListener("click", () => alone(() => resolve(true)));
element("#theirs").addEventListener("click", () => alone(() => resolve(false)));
for (const type of ["keydown", "pointermove", "wheel"])
  addEventListener(type, () => session?.tick(), { passive: true });

alone(async () => {
  if (requestedCaseId && /^[\w-]+$/.test(requestedCaseId)) {
    const requestedCase = await untilReached(() => fetchCase(requestedCaseId));
    if (requestedCase) return show(prepare(requestedCase));
    showNotice(UNAVAILABLE_NOTICE);
  }
  await showNext();
});
