// A case's picture, with its cue maps and LIME over it.

import { $, $$, complain, controls, get, hooks, keep, recall, send, swap } from "./page.js";
import { PIXELS, at, createViewer } from "./viewer.js";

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

hooks.shown.push(() => {
  const picture = $("#picture");
  if (!picture) return;
  const wanted = recall("overlays", []);
  for (const button of $$("[data-do=overlay]")) showMap(button, wanted.includes(button.dataset.layer));
  let map;
  function show() {
    if (!picture.isConnected) return;
    const whole = L.latLngBounds(at([0, 0]), at([picture.naturalWidth, picture.naturalHeight]));
    map = createViewer($("#frame .map"), whole, { crs: PIXELS, minZoom: -8, maxZoom: 6, maxBounds: whole.pad(0.5) });
    map.setMinZoom(map.getZoom() - 1);
    for (const image of $$("#layers img")) L.imageOverlay(image, whole).addTo(map);
  }
  picture.decode().then(show, () => get(picture.src).catch(complain));
  return () => map?.close();
});
