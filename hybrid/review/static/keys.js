// The keyboard. Keys pressed while the app is busy wait, and act on the page that it brings.

import { $, $$, hooks, isBusy } from "./page.js";

const TEXT = "textarea, input:not([type=radio], [type=checkbox], [type=range], [type=file])";
const WAITING = /^(.|Enter|Escape|Tab|Backspace|Arrow.+|Page.+)$/u;
const waiting = [];

// A view's own keys. Each gets the key and the focused element, and says whether it used them.
export const keyHandlers = [];

function press({ key, repeat }) {
  const target = document.activeElement;
  if (keyHandlers.some((handle) => handle(key, target))) return true;
  const dialog = $("dialog[open]");
  if (key === "Escape" || (key === "Enter" && target.id === "reviewer")) {
    dialog?.close();
    target.blur();
    return true;
  }
  // A list takes no letters: A would choose "airframe" where the reviewer meant Accept.
  if (target.matches(TEXT) || (key.length > 1 && target.matches("select, input"))) return false;
  // A view's own keys come before those of the tabs.
  const element = [...$$("main [data-key]"), ...$$("[data-key]")].find(
    (each) => each.closest("dialog") === dialog && each.dataset.key.split(" ").includes(key.toLowerCase()),
  );
  if (!element) return key.trim().length === 1 && target.matches("select");
  if (element.matches("input, select")) element.focus();
  else if (!repeat || "repeats" in element.dataset) element.click();
  return true;
}

// What the browser would have done with a key, had it not waited.
function imitate({ key, shiftKey }) {
  const target = document.activeElement;
  if (key === "Tab") {
    const stops = $$("a[href], button:enabled, input:not([type=radio]), input:checked, select, textarea, summary")
      .filter((each) => each.offsetParent);
    stops[stops.indexOf(target) + (shiftKey ? -1 : 1)]?.focus();
  } else if (key === "Enter") {
    if (target.matches("input")) target.form?.requestSubmit();
    else target.click();
  } else if (target.matches(TEXT) && !/^(Arrow|Page)/.test(key)) {
    document.execCommand(key === "Backspace" ? "delete" : "insertText", false, key);
  }
}

hooks.idle.push((failed) => {
  if (failed) waiting.length = 0;
  while (waiting.length && !isBusy()) {
    const event = waiting.shift();
    if (!press(event)) imitate(event);
  }
});

addEventListener("keydown", (event) => {
  const { key, target } = event;
  const modified = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (modified && key === "Enter") (target.form ?? $("#editor"))?.requestSubmit();
  if (modified || event.isComposing || !WAITING.test(key)) return;
  if (waiting.length || (isBusy() && !target.matches(TEXT))) {
    if (!event.repeat) waiting.push(event);
  } else if (!press(event)) return;
  event.preventDefault();
});

addEventListener("beforeunload", (event) => waiting.length && event.preventDefault());
