// The drawing page: its settings, and the marks and maps that follow each stroke.

import { $, $$, actions, address, complain, controls, get, hooks, keep, post, recall, say, send, swap, visit } from "./page.js";
import { attachPen } from "./pen.js";
import { PIXELS, boundsOf, createViewer } from "./viewer.js";

let board; // the page that is shown: its element, its settings and the id of its map

const here = (path, query) => address(`/draw/${board.element.dataset.keyOf}${path}`, { domain: board.element.dataset.domain, ...query });
const buttonFor = (setting, value) => $$(`[data-do=pick][data-setting=${setting}]`).find((each) => each.dataset.value === value);

// Settings

function recallSettings({ dataset }) {
  const corrects = JSON.parse(dataset.corrects), first = $("[data-setting=cue]").dataset.value;
  const usual = { tool: "brush", size: 4.75, cue: first, overlap: corrects, source: corrects ? "model" : "marks" };
  const settings = { ...usual, ...recall(`drawing ${dataset.domain}`), denies: false, map: true, marks: true };
  if (!buttonFor("cue", settings.cue)) settings.cue = first;
  if (!$(`[data-setting=source] [value=${settings.source}]`)) settings.source = "marks";
  return settings;
}

function set(changes) {
  const { element, settings } = board;
  Object.assign(settings, changes);
  keep(`drawing ${element.dataset.domain}`, settings);
  for (const each of $$("[data-setting]")) {
    const value = settings[each.dataset.setting];
    if (each.dataset.do === "pick") each.ariaPressed = each.dataset.value === value;
    else each[each.type === "checkbox" ? "checked" : "value"] = value;
  }
  $("#brush-size").value = settings.size;
  $("#tool-hint").textContent = buttonFor("tool", settings.tool).dataset.hint;
  $("#frame").dataset.tool = settings.tool;
  $("#frame").style.setProperty("--colour", buttonFor("cue", settings.cue).style.getPropertyValue("--colour"));
  $("#frame").style.setProperty("--nib", `${2 ** settings.size}px`);
  for (const name of ["denies", "map", "marks"]) element.classList.toggle(`with-${name}`, settings[name]);
}

controls.pick = ({ dataset: { setting, value } }) => {
  const paints = setting === "cue" && ["eraser", "hand"].includes(board.settings.tool);
  if (setting === "tool") board.pen?.drop();
  set({ [setting]: value, ...(setting === "cue" && { denies: false }), ...(paints && { tool: "brush" }) });
};
controls.flip = ({ dataset: { setting } }) => set({ [setting]: !board.settings[setting] });
controls.resize = ({ dataset }) => {
  $("#brush-size").stepUp(Number(dataset.by));
  set({ size: $("#brush-size").valueAsNumber });
};

addEventListener("input", ({ target }) => {
  if (target.id === "brush-size") set({ size: target.valueAsNumber });
  if (!target.matches("#drawing [data-setting]")) return;
  set({ [target.dataset.setting]: target.type === "checkbox" ? target.checked : target.value });
  if (target.dataset.setting === "source") refreshMap();
});

// Changes are sent in order, and hold up neither the pen nor the keys that choose a tool.

let sending = Promise.resolve(), unsent = 0;
hooks.settle.push(() => sending);
addEventListener("beforeunload", (event) => unsent && event.preventDefault());

function change(url, body) {
  const { element } = board;
  unsent += 1;
  sending = sending.then(async () => {
    const { parts, message } = await send(url, body);
    if (message) say(message);
    if (!parts || !element.isConnected) return;
    for (const [id, html] of Object.entries(parts)) swap(id, html);
    showStanding();
    refreshMap();
  }).catch(complain).finally(() => (unsent -= 1));
  return sending;
}

function showStanding() {
  const { standing } = $(".coach").dataset;
  $(".strip [aria-current]").className = standing;
  $("#finish").ariaPressed = standing === "finished";
}

// One request at a time. Strokes that come meanwhile share the next.
async function refreshMap() {
  const own = board;
  own.stale = true;
  if (own.element.ariaBusy) return;
  own.element.ariaBusy = "true";
  try {
    while (own.stale && own === board) {
      own.stale = false;
      const { map, guess, shares } = await get(here("/map", { source: own.settings.source }));
      if (own !== board) return;
      swap("guess", guess);
      for (const output of $$(".palette output")) output.value = shares[output.parentElement.dataset.value] ?? "";
      $("#accept-map").disabled = !(own.map = map);
    }
  } catch (error) {
    complain(error);
  }
  own.element.ariaBusy = null;
}

function sendStroke(stroke) {
  const { cue, denies, overlap } = board.settings;
  set({ marks: true });
  return change(here("/strokes"), { cue, alone: !overlap, ...stroke, denies: denies || stroke.denies });
}

controls.unpaint = (button) => (button.id === "undo-stroke" && board.pen?.dropCorner()) || change(button.dataset.url);
actions.finish = (button) => change(here("/finish"), { finished: button.ariaPressed !== "true" });
actions.acceptMap = () => change(here("/accept"), { map: board.map });

actions.mostUseful = async () => {
  const keys = [...recall("offered", []), board.element.dataset.keyOf].slice(-1000);
  keep("offered", keys);
  await post(here("/next"), { keys });
};

actions.addCue = async (form) => {
  const { cue, message } = await send(form.dataset.url, { cue: form.elements.cue.value });
  await visit(here(""));
  controls.pick(buttonFor("cue", cue));
  say(message);
};

addEventListener("keydown", (event) => {
  if (!board || !(event.ctrlKey || event.metaKey) || event.target.matches("#new-cue, #reviewer")) return;
  const key = event.key.toLowerCase();
  if (key !== "z" && key !== "y") return;
  event.preventDefault();
  controls.unpaint($(key === "y" || event.shiftKey ? "#redo-stroke" : "#undo-stroke"));
});

hooks.shown.push(() => {
  const element = $("#drawing");
  if (!element) return;
  const canvas = $("#canvas"), picture = $("#canvas-picture"), { width, height } = canvas.viewBox.baseVal;
  const bounds = boundsOf([0, 0, width, height]);
  const options = { crs: PIXELS, minZoom: -4, maxZoom: 4, dragging: false, doubleClickZoom: false, zoomAnimation: false };
  const map = createViewer($("#frame .map"), bounds, { ...options, maxBounds: bounds.pad(0.5) });
  picture.decode().catch(() => picture.isConnected && get(picture.src)).catch(complain);
  L.imageOverlay(picture, bounds).addTo(map);
  L.svgOverlay(canvas, bounds).addTo(map);
  map.setMinZoom(map.getZoom() - 1).on("resize", map.fit);
  const settings = recallSettings(element);
  board = { element, settings, pen: attachPen(map, [width, height], settings, sendStroke) };
  set({});
  showStanding();
  refreshMap();
  const strip = $(".strip"), current = $("[aria-current]", strip);
  strip.scrollLeft = current.offsetLeft - (strip.clientWidth - current.clientWidth) / 2;
  if ($("#to-teach")) keep("to-teach", here(""));
  return () => {
    board.pen.detach();
    board = null;
    map.close();
  };
});

// The Teach tab leads back to the picture that was open.
hooks.shown.push(() => {
  if ($("#to-teach") && !$("#drawing")) $("#to-teach").href = recall("to-teach", $("#to-teach").href);
});
