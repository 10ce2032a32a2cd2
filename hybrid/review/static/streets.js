// A map of a monitor's drains. It has no tiles: the drains themselves trace the streets.

import { near } from "./imagery.js";
import { $$, address, complain, get, hooks, inTurn, keep, recall, visit } from "./page.js";
import { boundsOf, createViewer } from "./viewer.js";

const PINS = 150; // the most urgent in view are numbered, and the rest are dots
const LABELLED = 25; // with so few in view, each has its id over it
const STREETS = 60; // with more names in view, none is written
const LEAST_SPAN = 60; // metres
const COLOURS = { attend: "--attend", check: "--against", none: "--for", not_inspected: "--muted" };

const text = (textContent) => Object.assign(document.createElement("span"), { textContent });
const fromRow = ([id, name, rank, group, state, reviewed, ...position]) => ({ id, name, rank, group, state, reviewed, position });
const title = ({ id, name, state }) => `${[id, name].filter(Boolean).join(" · ")}: ${state.replaceAll("_", " ").toLowerCase()}`;
const openDrain = ({ id }) => inTurn(() => visit(address("/drain", { id })));

export const placeOf = (map, [latitude, longitude]) => L.latLng(latitude, near(map, longitude));

export function pin(place, number, className, options) {
  const html = Object.assign(text(number), { className: `rank ${className}` });
  html.dataset.pin = number;
  return L.marker(place, { icon: L.divIcon({ html, className: "", iconSize: [0, 0] }), keyboard: false, riseOnHover: true, ...options });
}

const isLarge = (map) => map.getSize().y > 250;
const label = (place, words, className, direction) =>
  L.tooltip(place, { content: text(words), permanent: true, direction, offset: [0, direction === "top" ? -5 : 6], className });

// Each name once, under the middle one of its drains, where it covers no other name.
function nameStreets(map, layer, drains) {
  const taken = [], view = map.getBounds();
  const placed = drains.map((drain) => ({ ...drain, place: placeOf(map, drain.position) })).filter(({ name, place }) => name && view.contains(place));
  const streets = Map.groupBy(placed, ({ name }) => name);
  if (streets.size > STREETS) return;
  for (const [name, own] of streets) {
    const middle = L.latLngBounds(own.map(({ place }) => place)).getCenter();
    const { place } = own.reduce((best, each) => (each.place.distanceTo(middle) < best.place.distanceTo(middle) ? each : best));
    const point = map.latLngToContainerPoint(place), half = [3.5 * name.length, 9], box = L.bounds(point.subtract(half), point.add(half));
    if (taken.some((other) => other.intersects(box))) continue;
    taken.push(box);
    label(place, name, "street", "bottom").addTo(layer);
  }
}

// `map.choose` is what a click on a drain does. With `plain`, no drain is numbered.
function drawDrains(map, layer, drains, { open, plain }) {
  const style = getComputedStyle(map.getContainer()), taken = [];
  const isFree = (point) => taken.length < PINS && taken.every((other) => other.distanceTo(point) > 20);
  const shapes = drains.map((drain) => {
    const place = placeOf(map, drain.position), point = map.latLngToContainerPoint(place);
    const isOpen = drain.id === open, isSeen = drain.group !== "not_inspected";
    let shape;
    if (isOpen || (isSeen && !plain && isLarge(map) && isFree(point))) {
      taken.push(point);
      shape = pin(place, drain.rank, `${drain.group}${drain.reviewed ? " reviewed" : ""}${isOpen ? " open" : ""}`, { zIndexOffset: isOpen ? 1e6 : 0 });
    } else {
      const fillColor = style.getPropertyValue(COLOURS[drain.group]), radius = isSeen || drains.length < PINS ? 4 : 2;
      shape = L.circleMarker(place, { radius, stroke: false, fillColor, fillOpacity: isSeen ? 1 : 0.55, bubblingMouseEvents: false });
    }
    if (drains.length <= LABELLED && isLarge(map)) label(place, drain.id, "id", "top").addTo(layer);
    return shape.bindTooltip(() => text(title(drain)), { direction: "top", offset: [0, -8] }).on("click", () => map.choose(drain));
  });
  for (const shape of shapes.reverse()) shape.addTo(layer);
  if (isLarge(map)) nameStreets(map, layer, drains);
}

function openMap(element) {
  const scene = JSON.parse(element.dataset.streets);
  const area = scene.home ? boundsOf(scene.home).pad(0.15) : L.latLng(scene.centre).toBounds(scene.span ?? 150);
  const options = { maxZoom: 22, minZoom: 2, renderer: L.canvas({ tolerance: 4 }) };
  if (scene.centre) area.extend(L.latLng(scene.centre).toBounds(3 * (scene.error ?? 0)));
  const map = createViewer(element, area.extend(area.getCenter().toBounds(LEAST_SPAN)), options);
  const layer = L.layerGroup().addTo(map), key = `view ${location.pathname}${location.search}`, last = recall(key);
  L.control.scale({ imperial: false }).addTo(map);
  if (last && scene.filters) map.setView(last.centre, last.zoom, { animate: false });
  let asked = 0;
  async function draw() {
    const view = map.getBounds().pad(0.1), turn = ++asked;
    const box = { west: view.getWest(), south: view.getSouth(), east: view.getEast(), north: view.getNorth() };
    const rows = await get(address("/drains/points", { ...box, ...scene.filters }));
    if (turn === asked && element.isConnected) drawDrains(map, layer.clearLayers(), rows.map(fromRow), scene);
  }
  map.on("moveend", () => {
    if (scene.filters) keep(key, { centre: map.getCenter(), zoom: map.getZoom() });
    draw().catch(complain);
  });
  draw().catch(complain);
  return Object.assign(map, { choose: openDrain, scene });
}

export const streetHooks = []; // each is given a map that has opened

hooks.shown.push(() => {
  const maps = $$("[data-streets]").map(openMap);
  for (const map of maps) streetHooks.forEach((hook) => hook(map));
  return () => maps.forEach((map) => map.close());
});
