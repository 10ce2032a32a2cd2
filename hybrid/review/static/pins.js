// Numbered contacts on a map or a line. Only those in view are drawn, and at most MOST of them.

import { near } from "./imagery.js";
import { address, get } from "./page.js";
import { boundsOf } from "./viewer.js";

const MOST = 400;

export const fetchContacts = (line) => get(address("/survey/contacts", { line }));

function marker({ id, rank, label, state }, place, isOpen) {
  const link = Object.assign(document.createElement("a"), {
    href: address(`/case/${id}`),
    className: `pin ${state}${isOpen ? " open" : ""}`,
    textContent: rank,
    title: `${label ?? "No class"}, ${state}`.replaceAll("_", " "),
    tabIndex: -1,
  });
  link.dataset.pin = id;
  const icon = L.divIcon({ html: link, className: "", iconSize: [0, 0] });
  return L.marker(place, { icon, keyboard: false, zIndexOffset: isOpen ? 1e6 : 0 });
}

// `open` is the id of the contact whose page this is. On its own line it needs no pin.
export function pinLayer(map, open) {
  const layer = L.layerGroup(), drawn = new Map();
  let places = [];
  function draw() {
    const view = map.getBounds().pad(0.3);
    const wanted = new Set(places.filter(({ place }) => view.contains(place)).slice(0, MOST));
    for (const [each, shapes] of drawn) if (!wanted.has(each)) layer.removeLayer(shapes), drawn.delete(each);
    for (const each of wanted) {
      if (drawn.has(each)) continue;
      const shapes = L.layerGroup([marker(each.pin, each.place, each.pin.id === open)]);
      if (each.box) L.rectangle(each.box, { className: `box ${each.pin.state}`, interactive: false }).addTo(shapes);
      drawn.set(each, shapes.addTo(layer));
    }
  }
  layer.show = (pins) => {
    places = pins.flatMap((pin) => {
      if (!map.line) return pin.latitude === null ? [] : [{ pin, place: L.latLng(pin.latitude, near(map, pin.longitude)) }];
      const [left, top, right, bottom] = pin.box, box = boundsOf([left - 6, top - 6, right + 6, bottom + 6]);
      return pin.id === open ? [] : [{ pin, box, place: box.getSouthWest() }];
    });
    draw();
  };
  map.on("moveend resize", draw);
  return layer;
}
