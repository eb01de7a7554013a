import { find } from "./dom.js";

// htmx listens only from this moment. An earlier tick would show, but never be stored.
addEventListener("DOMContentLoaded", () => {
  find("#show-scores", HTMLInputElement).disabled = false;
});
