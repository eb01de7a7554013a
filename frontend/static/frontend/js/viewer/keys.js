import { element, find } from "../dom.js";

/**
 * @typedef {object} Binding
 * @property {string[]} keys As `KeyboardEvent.key`, in lower case if a letter; arrows take "Shift+" and "Alt+".
 * @property {string} help
 * @property {(index: number) => unknown} run Gets the position of the pressed key in `keys`.
 * @property {string} [shown] How the help writes the keys.
 * @property {boolean} [repeats] Whether holding the key repeats it.
 * @property {() => boolean} [when]
 */

export const ARROWS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"];
export const STEPS = [
  [-1, 0],
  [1, 0],
  [0, -1],
  [0, 1],
];

const help = find("#help", HTMLDialogElement);
/** @type {Binding[]} */
const bindings = [];

/** Later bindings win. Each is listed in the help, and a button with `data-key` does the same. @param {Binding[]} added */
export function bind(added) {
  bindings.unshift(...added);
  const entries = added.flatMap((binding) => {
    const [term, key, text] = ["dt", "kbd", "dd"].map((tag) => document.createElement(tag));
    key.textContent =
      binding.shown ??
      binding.keys.map((name) => (name.length === 1 ? name.toUpperCase() : name)).join(" ");
    text.textContent = binding.help;
    term.append(key);
    return [term, text];
  });
  find("dl", HTMLElement, help).prepend(...entries);
}

/** @param {string} key */
const bindingFor = (key) =>
  bindings.find((binding) => binding.keys.includes(key) && (binding.when?.() ?? true));

/** Whether the focused control has its own use for this key. @param {KeyboardEvent} event */
function isTaken({ target, key }) {
  if (!(target instanceof Element)) return false;
  if (target.matches("textarea")) return true;
  if (target.matches("button, a")) return key === "Enter" || key === " ";
  if (target.matches("[type=checkbox]")) return key === " ";
  return target.matches("#window, #level, #globe") && ARROWS.includes(key);
}

addEventListener("keydown", (event) => {
  if (help.open || isTaken(event)) return;
  let key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (ARROWS.includes(key)) key = `${event.altKey ? "Alt+" : event.shiftKey ? "Shift+" : ""}${key}`;
  // AltGr, which some keyboards need for [ and ], reports itself as Ctrl+Alt.
  if ((event.metaKey || (event.ctrlKey && !event.altKey)) && key !== "z") return;
  const binding = bindingFor(key);
  if (!binding) return;
  event.preventDefault();
  if (!event.repeat || binding.repeats) binding.run(binding.keys.indexOf(key));
});

addEventListener("click", (event) => {
  const control =
    event.target instanceof Element && event.target.closest("[data-key], [type=checkbox]");
  if (!(control instanceof HTMLElement)) return;
  // After a mouse click, Enter must still mean "submit" and not press that control again.
  if (event.detail) element("#stage").focus();
  const { key } = control.dataset;
  const binding = key && bindingFor(key);
  if (binding) binding.run(binding.keys.indexOf(key));
});

bind([{ keys: ["?"], help: "This list", run: () => help.showModal() }]);
