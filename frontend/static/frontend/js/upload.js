import { ApiError, apiError, csrfToken } from "./api.js";
import { fromDrop, fromFiles } from "./bundles.js";
import { element, find } from "./dom.js";

/** @typedef {import("./bundles.js").Bundle} Bundle */

const form = find("#upload", HTMLFormElement);
const chooser = find("#files", HTMLInputElement);
const match = find("#match", HTMLInputElement);
const drop = element("#drop");
const heldNote = element("#held");
const template = find("#entry", HTMLTemplateElement);

/** Dropped before the patient and side were filled in. @type {Bundle[]} */
const held = [];
let line = Promise.resolve();
let unsent = 0;

/** @param {Bundle[]} bundles */
function take(bundles) {
  held.push(...bundles);
  if (form.reportValidity()) held.splice(0).forEach(queue);
  heldNote.hidden = !held.length;
  find("span", HTMLElement, heldNote).textContent =
    `Fill in the fields above for ${held.map((bundle) => bundle.name).join(", ")}.`;
}

/** @param {Bundle} bundle */
function queue({ name, files }) {
  const body = new FormData(form);
  const entry = find("li", HTMLElement, document.importNode(template.content, true));
  const said = ["patient", "side", "manoeuvre"].map((field) => body.get(field));
  find("strong", HTMLElement, entry).textContent = [name, ...said].filter(Boolean).join(" · ");
  element("#uploads").prepend(entry);
  const outcome = find("div", HTMLElement, entry);
  body.set("name", name);
  for (const file of files) body.append("file", file);
  unsent += 1;
  line = line.then(async () => {
    try {
      if (files.reduce((sum, file) => sum + file.size, 0) > Number(form.dataset.maxBytes))
        throw new ApiError(413, { detail: "The file is larger than the limit." });
      const scan = await send(body, find("progress", HTMLProgressElement, entry));
      /** @type {any} */ (window).htmx.ajax("get", `/scans/${scan.id}/outcome/`, {
        source: outcome,
        target: outcome,
      });
    } catch (error) {
      outcome.className = "message error";
      outcome.textContent = `Not uploaded. ${apiError(error).message}`;
    } finally {
      unsent -= 1;
    }
  });
}

/**
 * With XMLHttpRequest, because fetch reports no upload progress.
 * @param {FormData} body @param {HTMLProgressElement} bar
 * @returns {Promise<{id: number}>}
 */
function send(body, bar) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", form.action);
    request.responseType = "json";
    request.setRequestHeader("X-CSRFToken", csrfToken());
    request.upload.onprogress = (event) => (bar.value = event.loaded / event.total);
    request.onloadend = () =>
      request.status === 201
        ? resolve(request.response)
        : reject(new ApiError(request.status, request.response));
    request.send(body);
  });
}

function takeChosenFiles() {
  if (!chooser.files?.length) return;
  take(fromFiles([...chooser.files]));
  chooser.value = "";
}

function updateRequiredFields() {
  for (const field of form.querySelectorAll("[name=patient], [name=side]"))
    field.toggleAttribute("required", !match.checked);
}

chooser.addEventListener("change", takeChosenFiles);
match.addEventListener("change", updateRequiredFields);
// The user may have changed either input before this module loaded.
updateRequiredFields();
takeChosenFiles();
form.addEventListener("submit", (event) => {
  event.preventDefault();
  take([]);
});
// The whole page takes drops: the browser would otherwise leave it to show a file that missed.
addEventListener("dragover", (event) => {
  event.preventDefault();
  drop.classList.add("over");
});
addEventListener("dragleave", () => drop.classList.remove("over"));
addEventListener("drop", async (event) => {
  event.preventDefault();
  drop.classList.remove("over");
  if (event.dataTransfer) take(await fromDrop(event.dataTransfer));
});
addEventListener("beforeunload", (event) => unsent && event.preventDefault());
