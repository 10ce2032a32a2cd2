// Saying where a crew's photo was taken: at a drain that is offered, or anywhere on the map.

import { undoable } from "./decisions.js";
import { $, actions, recall, say, send, visit } from "./page.js";
import { neighbour } from "./queue.js";
import { pin, placeOf, streetHooks } from "./streets.js";

// A photo from the list leads on to the next. One that was moved from a drain, to its new drain.
actions.place = async ({ dataset }) => {
  const url = $("#placing").dataset.place, isListed = recall("order", {}).cases?.includes(url);
  const { undo, message, page } = await send(url, JSON.parse(dataset.body));
  undoable(undo);
  await visit(isListed ? await neighbour(1) : page);
  say(message);
};

function offer(map, place, textContent, body) {
  const button = Object.assign(document.createElement("button"), { textContent, className: "primary" });
  Object.assign(button.dataset, { do: "place", body: JSON.stringify(body) });
  L.popup(place, { content: button, closeButton: false, minWidth: 0 }).openOn(map);
}

streetHooks.push((map) => {
  if (!$("#placing")) return;
  const { fix, error, pins } = map.scene;
  map.choose = ({ id, position }) => offer(map, placeOf(map, position), `Place it at ${id}`, { drain: id });
  map.on("click", ({ latlng }) => offer(map, latlng, "A new drain here", { position: [latlng.lat, latlng.wrap().lng] }));
  pins.forEach(([id, ...position], index) => {
    if (position[0] === null) return;
    pin(placeOf(map, position), index + 1, "offer", { zIndexOffset: -index }).on("click", () => map.choose({ id, position })).addTo(map);
  });
  if (!fix) return;
  L.circle(placeOf(map, fix), { radius: error ?? 0, color: "#2f9be8", weight: 1, fillOpacity: 0.12, interactive: false }).addTo(map).bringToBack();
  L.marker(placeOf(map, fix), { icon: L.divIcon({ className: "fix", iconSize: [14, 14] }), interactive: false, keyboard: false }).addTo(map);
});
