// Marking a contact, and the ruler. Both work on a line; on the map the ruler only shows a length.

import { correct, undoable } from "./decisions.js";
import { keyHandlers } from "./keys.js";
import { $, $$, actions, address, controls, inTurn, post, say } from "./page.js";
import { firstViewer, pixel } from "./viewer.js";

const CLICK = 5; // a drag of fewer pixels than this is a click
const STYLE = { color: "#fff45c", weight: 2, fill: false, interactive: false };
let tool, drawn, start;

function choose(name) {
  const map = firstViewer();
  [tool, start] = [name, null];
  drawn?.remove();
  for (const button of $$("[data-tool]")) button.ariaPressed = button.dataset.tool === name;
  $("#reading").textContent = name ? $(`[data-tool=${name}]`).dataset.hint : "";
  map.getContainer().classList.toggle("drawing", Boolean(name));
  map.dragging[name ? "disable" : "enable"]();
}

controls.tool = ({ dataset }) => firstViewer() && choose(tool === dataset.tool ? null : dataset.tool);

keyHandlers.push((key) => {
  if (key === "Escape" && tool) choose(null);
  return false;
});

function draw(map, end) {
  drawn?.remove();
  drawn = (tool === "mark" ? L.rectangle([start, end], STYLE) : L.polyline([start, end], STYLE)).addTo(map);
  if (tool !== "ruler") return;
  const length = map.distance(start, end);
  const text = map.toScale ? `${length.toFixed(1)} m` : `${Math.round(length)} px`;
  drawn.bindTooltip(text, { permanent: true, direction: "top" });
}

function finish(map, end) {
  const stroke = { start: pixel(start), end: pixel(end) }, { line } = map;
  start = null;
  if (tool === "mark") {
    inTurn(async () => undoable((await post(address("/survey/marks", { line }), stroke).finally(() => drawn.remove())).undo));
  } else if (line) {
    drawn.unbindTooltip(); // the reading allows for the track's bends, so it may differ
    inTurn(async () => {
      await post(address("/survey/ruler", { line, correcting: Boolean($("#facts")) }), stroke);
      $("#reading button")?.focus();
    });
  }
}

export function addTools(map) {
  const element = map.getContainer(), place = (event) => map.mouseEventToLatLng(event);
  map.on("unload", () => (tool = start = null));
  element.addEventListener("pointerdown", (event) => {
    if (!tool || event.button) return;
    element.setPointerCapture(event.pointerId);
    start ??= place(event);
  });
  element.addEventListener("pointermove", (event) => start && draw(map, place(event)));
  element.addEventListener("pointerup", (event) => {
    if (!start) return;
    const isClick = map.latLngToContainerPoint(start).distanceTo(map.mouseEventToContainerPoint(event)) < CLICK;
    if (isClick && tool === "ruler") return; // a second click ends it
    const end = isClick ? start : place(event);
    draw(map, end);
    finish(map, end);
  });
}

actions.measured = async ({ dataset: { name, value } }) => {
  await correct({ [name]: value });
  choose(null);
  say(`Set ${name} to ${value} m. Press U to undo.`);
};
