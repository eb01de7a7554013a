/**
 * Crops and masks kept in this browser, so that a reload, an expired sign-in or a failed redaction
 * loses none. A draft holds only coordinates. Boxes are [top, left, bottom, right].
 * @typedef {{ crop: number[], masks: number[][] }} ReviewDraft
 */

const KEY_PREFIX = "review-draft:";
const MAX_AGE_MS = 30 * 24 * 3600 * 1000;

/** @param {string} key @returns {(ReviewDraft & { savedAt: number }) | null} */
export function loadDraft(key) {
  try {
    return JSON.parse(localStorage.getItem(KEY_PREFIX + key) ?? "null");
  } catch {
    return null;
  }
}

/** Return false if storage is full or disabled. @param {string} key @param {ReviewDraft} draft */
export function saveDraft(key, draft) {
  try {
    deleteExpiredDrafts();
    localStorage.setItem(KEY_PREFIX + key, JSON.stringify({ ...draft, savedAt: Date.now() }));
    return true;
  } catch {
    return false;
  }
}

function deleteExpiredDrafts() {
  for (const key of Object.keys(localStorage).filter((name) => name.startsWith(KEY_PREFIX))) {
    const savedAt = loadDraft(key.slice(KEY_PREFIX.length))?.savedAt ?? 0;
    if (Date.now() - savedAt > MAX_AGE_MS) localStorage.removeItem(key);
  }
}
