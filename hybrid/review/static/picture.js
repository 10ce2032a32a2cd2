// A case's picture, with what was measured, its cue maps and LIME over it.

import { lineViewer, mosaicViewer, paint } from "./imagery.js";
import { $, $$, complain, controls, get, hooks, keep, recall, send, swap } from "./page.js";
import { fetchContacts, pinLayer } from "./pins.js";
import { addTools } from "./tools.js";
import { PIXELS, at, boundsOf, createViewer, firstViewer } from "./viewer.js";

function showMap(button, on) {
  const layer = document.getElementById(button.dataset.layer);
  layer.onerror = () => get(layer.src).catch(complain);
  if (on && !layer.src) layer.src = layer.dataset.src;
  layer.hidden = !on;
  button.ariaPressed = on;
}

controls.overlay = (button) => {
  showMap(button, button.ariaPressed !== "true");
  keep("overlays", $$("[data-do=overlay][aria-pressed=true]").map((each) => each.dataset.layer));
};

function showLime(on) {
  $("#lime").hidden = $("#lime-layer").hidden = !on;
  $("#explain").ariaPressed = on;
  if (!on) return;
  const chosen = $("#lime-target").selectedOptions[0];
  $("#lime-layer").src = chosen.dataset.layer;
  $$(".lime-notes").forEach((notes, index) => (notes.hidden = index !== chosen.index));
}

// LIME takes seconds, so it holds up no key. Its answer is dropped if the facts or the page changed.
controls.lime = async (button) => {
  if ($("#lime-target")) return showLime($("#lime").hidden);
  if (button.ariaBusy) return;
  const facts = $("#facts");
  button.ariaBusy = "true";
  const answer = await send(button.dataset.url).catch(complain);
  button.ariaBusy = null;
  if (!answer || !facts.isConnected) return;
  swap("lime", answer.parts.lime);
  showLime(true);
};

addEventListener("change", ({ target }) => target.id === "lime-target" && showLime(true));
addEventListener("corrected", () => {
  $("#lime").replaceChildren();
  showLime(false);
});

let evidence;

// `part` is a box in shares of `box`.
function within([left, top, right, bottom], part) {
  return part.map((share, index) => (index % 2 ? top + share * (bottom - top) : left + share * (right - left)));
}

// The outline, axes and shadow that were measured, and the box of each contact in the picture.
function drawEvidence({ drawing, contacts }, whole, part) {
  const layer = L.layerGroup(), place = (point) => at(within(part, point));
  const add = (shape, points, className) => shape(points, { className, interactive: false }).addTo(layer);
  for (const [name, shapes] of Object.entries(drawing)) {
    if (name === "outline" || name === "shadow") for (const ring of shapes) add(L.polygon, ring.map(place), `drawn ${name}`);
    else add(L.polyline, shapes.map(place), `drawn ${name}`);
  }
  for (const { box, title } of contacts) {
    const bounds = boundsOf(within(whole, box));
    add(L.rectangle, bounds, "box");
    if (!title) continue;
    const content = Object.assign(document.createElement("span"), { textContent: title });
    L.tooltip(L.latLng(bounds.getSouth(), bounds.getCenter().lng), { content, permanent: true, direction: "top" }).addTo(layer);
  }
  evidence = layer;
  if ($("#evidence")) showEvidence(recall("evidence", true));
}

function showEvidence(on) {
  firstViewer()?.[on ? "addLayer" : "removeLayer"](evidence);
  $("#evidence").ariaPressed = on;
  keep("evidence", on);
}
controls.evidence = (button) => showEvidence(button.ariaPressed !== "true");

// A contact is shown on its line, so that zooming out shows what is round it.
async function openViewer(scene, id) {
  const element = $("#frame .map"), picture = $("#picture");
  if (scene.line) {
    const map = lineViewer(element, scene.line, boundsOf(scene.frame).pad(0.03)), pins = pinLayer(map, id);
    addTools(map);
    fetchContacts(map.line).then((found) => element.isConnected && pins.addTo(map).show(found.pins), complain);
    return [map, scene.frame];
  }
  await picture.decode().catch(() => get(picture.src));
  if (!picture.isConnected) return [];
  const whole = [0, 0, picture.naturalWidth, picture.naturalHeight], bounds = boundsOf(whole);
  const map = createViewer(element, bounds, { crs: PIXELS, minZoom: -8, maxZoom: 6, maxBounds: bounds.pad(0.5) });
  map.setMinZoom(map.getZoom() - 1).on("resize", map.fit);
  L.imageOverlay(picture, bounds).addTo(map);
  return [map, whole];
}

function openLocator(scene, id) {
  const element = $("#locator"), centre = L.latLng(scene.position);
  const map = mosaicViewer(element, scene.map, centre.toBounds(120)), pins = pinLayer(map, id);
  fetchContacts("").then((found) => element.isConnected && pins.addTo(map).show(found.pins), complain);
  return map;
}

async function showPasses(element) {
  element.innerHTML = (await get(element.dataset.url)).passes;
  await Promise.all($$("canvas", element).map((canvas) => paint(canvas, canvas.dataset.src)));
}

hooks.shown.push(() => {
  if (!$("#case") || !$("#frame .map")) return;
  const scene = JSON.parse($("#case").dataset.scene), id = Number($("#case").dataset.id);
  const wanted = recall("overlays", []), layers = $$("#layers .layer");
  for (const button of $$("[data-do=overlay]")) showMap(button, wanted.includes(button.dataset.layer));
  const maps = $("#locator") ? [openLocator(scene, id)] : [];
  openViewer(scene, id).then(([map, whole]) => {
    if (!map) return;
    maps.push(map);
    const part = within(whole, scene.part);
    for (const image of layers) L.imageOverlay(image, boundsOf(part)).addTo(map);
    drawEvidence(scene, whole, part);
  }, complain);
  if ($("#passes")) showPasses($("#passes")).catch(complain);
  return () => maps.forEach((map) => map.close());
});
