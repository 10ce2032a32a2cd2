// A scan's map and lines: their layers, the contact list, sensitivity, and what has been looked at.

import { areaOf, lineViewer, mosaicViewer, near } from "./imagery.js";
import { $, $$, actions, address, complain, controls, get, hooks, inTurn, keep, recall, reviewer, send } from "./page.js";
import { fetchContacts, pinLayer } from "./pins.js";
import { rememberList } from "./queue.js";
import { addTools } from "./tools.js";
import { at, boundsOf, pixel } from "./viewer.js";

const DWELL_MS = 500; // a view counts as looked at after this long
const LEAST_ZOOM = -1.5; // and from this size: the tiles are then at least half of full size
let map, layers, size;

const onMap = ([longitude, latitude]) => L.latLng(latitude, near(map, longitude));

function showLayer(button, on) {
  button.ariaPressed = on;
  map[on ? "addLayer" : "removeLayer"](layers[button.dataset.layer]);
}

controls.layer = (button) => {
  showLayer(button, button.ariaPressed !== "true");
  keep("hidden layers", { ...recall("hidden layers", {}), [button.dataset.layer]: button.ariaPressed !== "true" });
};

async function showContacts() {
  const { pins, list } = await fetchContacts(map?.line ?? "");
  $("#contacts").innerHTML = list;
  layers?.pins.show(pins);
  rememberList();
}

async function showCoverage(shown, { track, searched }) {
  for (const [layer, className] of [[track, "track"], [searched, "searched"]]) {
    for (const { dataset: { line } } of $$("[data-placed]")) {
      const shape = await get(address("/survey/coverage", { line, searched: layer === searched }));
      if (shown !== map) return;
      L.geoJSON(shape, { style: { className }, coordsToLatLng: onMap, interactive: false }).addTo(layer);
    }
  }
}

async function showKnown(shown, layer) {
  const features = await get(address("/survey/known")), style = { className: "known" };
  if (shown !== map) return;
  L.geoJSON(features, {
    style,
    coordsToLatLng: onMap,
    pointToLayer: (_, place) => L.circleMarker(place, { radius: 7, ...style }),
    onEachFeature: ({ id }, shape) => shape.bindTooltip(Object.assign(document.createElement("span"), { textContent: id })),
  }).addTo(layer);
}

function showLooked(shown, bySource) {
  if (shown !== map) return;
  layers.looked.clearLayers();
  const style = { className: "looked", interactive: false };
  for (const link of $$("[data-line]").filter((each) => each.dataset.line in bySource)) {
    const { share, shapes } = bySource[link.dataset.line];
    $(".bar span", link).style.width = $(".share", link).textContent = `${Math.floor(100 * share)}%`;
    if (!map.line) {
      for (const ring of shapes) L.polygon(ring.map(onMap), style).addTo(layers.looked);
    } else if (link.dataset.line === map.line) {
      // Bars beside the line, since a tint on it would hide what the analyst is looking for.
      $("#rail").replaceChildren($("#rail .here") ?? "", ...shapes.map((box) => railPart(box, "looked")));
      for (const [, top, , bottom] of shapes.filter(([left]) => left === 0)) margin(0, top, bottom);
      for (const [, top, , bottom] of shapes.filter(([, , right]) => right === size[0])) margin(size[0], top, bottom);
    }
  }
}

const margin = (x, top, bottom) =>
  L.polyline([at([x, top]), at([x, bottom])], { className: "margin", interactive: false }).addTo(layers.looked);

function railPart([left, top, right, bottom], className) {
  const share = (value, axis) => `${100 * Math.min(Math.max(value / size[axis], 0), 1)}%`;
  const part = Object.assign(document.createElement("span"), { className });
  part.style.inset = `${share(top, 1)} ${share(size[0] - right, 0)} ${share(size[1] - bottom, 1)} ${share(left, 0)}`;
  return part;
}

function followLine() {
  const shown = map;
  let timer;
  function moved() {
    const view = shown.getBounds(), [start, end] = [view.getSouthWest(), view.getNorthEast()].map(pixel);
    $("#rail .here")?.remove();
    $("#rail").append(railPart([...start, ...end], "here"));
    const counts = shown.getZoom() > LEAST_ZOOM;
    $("#position").textContent = counts ? "" : "Zoom in for this to count as looked at.";
    const note = () => send(address("/survey/looked-at", { line: shown.line }), { start, end });
    clearTimeout(timer);
    if (counts) timer = setTimeout(() => document.hidden || note().then((found) => showLooked(shown, found), complain), DWELL_MS);
  }
  shown.on("moveend resize", moved).on("movestart unload", () => clearTimeout(timer));
  moved();
  $("#rail").addEventListener("click", ({ clientY, currentTarget }) => {
    const { top, height } = currentTarget.getBoundingClientRect();
    shown.panTo(at([shown.getCenter().lng, (size[1] * (clientY - top)) / height]), { animate: false });
  });
}

const refreshLooked = (shown = map) =>
  get(address("/survey/looked-at", { reviewer: reviewer(), on_map: !shown.line })).then((found) => showLooked(shown, found), complain);

function open(scene) {
  const element = $("#frame .map");
  if (!scene.line) return mosaicViewer(element, scene.map, areaOf(scene.map.sites));
  // A long line opens at its start, as wide as the frame.
  size = scene.line.size;
  const rows = (size[0] * element.clientHeight) / element.clientWidth;
  const isStrip = size[1] > 1.5 * rows;
  const viewer = lineViewer(element, scene.line, boundsOf([0, 0, size[0], isStrip ? rows : size[1]]).pad(0.04));
  const zoom = viewer.getZoom();
  if (isStrip) viewer.fit = () => viewer.setView(at([size[0] / 2, viewer.getCenter().lat]), zoom, { animate: false });
  return viewer;
}

hooks.shown.push(() => {
  if (!$("#survey")) return;
  inTurn(showContacts);
  if (!$("#frame .map")) return;
  map = open(JSON.parse($("#survey").dataset.scene));
  const box = new URLSearchParams(location.search).get("box"), key = `view ${map.line}`, last = recall(key);
  if (last && (!box || last.url === location.href)) map.setView(last.centre, last.zoom, { animate: false });
  else if (box) map.fitBounds(boundsOf(box.split(",").map(Number)).pad(1), { animate: false });
  const url = location.href;
  map.on("moveend", () => keep(key, { centre: map.getCenter(), zoom: map.getZoom(), url }));
  layers = { searched: L.layerGroup(), looked: L.layerGroup(), track: L.layerGroup(), known: L.layerGroup(), pins: pinLayer(map) };
  for (const button of $$("[data-do=layer]")) showLayer(button, !recall("hidden layers", {})[button.dataset.layer]);
  addTools(map);
  refreshLooked();
  if (map.line) followLine();
  else {
    showCoverage(map, layers).catch(complain);
    if ($("[data-layer=known]")) showKnown(map, layers.known).catch(complain);
    map.on("mousemove", ({ latlng }) => ($("#position").textContent = `${latlng.lat.toFixed(6)}, ${latlng.wrap().lng.toFixed(6)}`));
  }
  return () => {
    map.close();
    map = layers = null;
  };
});

$("#reviewer").addEventListener("change", () => map && refreshLooked());

// A row of the list and its pin light up together.
for (const type of ["pointerover", "focusin"]) {
  addEventListener(type, ({ target }) => {
    const id = target.closest?.("[data-pin]")?.dataset.pin;
    for (const each of $$(`.lit, [data-pin="${id}"]`)) each.classList.toggle("lit", each.dataset.pin === id);
  });
}

// Sensitivity

async function setSensitivity(threshold) {
  const answer = await send(address("/survey/sensitivity"), { threshold });
  $("#sensitivity").value = $("output[for=sensitivity]").value = Math.round(100 - 100 * answer.threshold);
  await showContacts();
}

actions.sensitivity = () => setSensitivity(null);
addEventListener("input", ({ target }) => target.id === "sensitivity" && ($("output[for=sensitivity]").value = target.value));
addEventListener("change", ({ target: { id, value } }) => id === "sensitivity" && inTurn(() => setSensitivity((100 - value) / 100)));

// The report's details are saved as they are typed, so that its link never opens an older one.
addEventListener("input", ({ target: { form } }) => {
  if (form?.id === "report") inTurn(() => send(form.dataset.url, Object.fromEntries(new FormData(form))));
});
