// A drain's page: its row of pictures, and the picture before beside the one under review.

import { $, controls, hooks, keep, recall } from "./page.js";

function showBefore(on) {
  $("#before").hidden = !on;
  $("#compare")?.setAttribute("aria-pressed", on);
  keep("before", on);
}
controls.compare = (button) => showBefore(button.ariaPressed !== "true");

hooks.shown.unshift(() => void ($("#before") && showBefore(recall("before", true)))); // before the viewer is sized

hooks.swapped.push(() => {
  const strip = $("#filmstrip"), open = $("#filmstrip [aria-current]");
  if (open) strip.scrollLeft = open.offsetLeft - (strip.clientWidth - open.clientWidth) / 2;
});
