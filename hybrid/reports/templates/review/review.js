// The server renders every page. This script posts decisions, swaps in the parts that come back,
// and moves the picture. An element's data-do names its action, and data-key its keys.
"use strict";

const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];
const token = new URLSearchParams(location.search).get("token");
const address = (path, query) => `${path}?${new URLSearchParams({ ...query, token })}`;
const recall = (name, otherwise) => JSON.parse(sessionStorage.getItem(name)) ?? otherwise;
const keep = (name, value) => sessionStorage.setItem(name, JSON.stringify(value));

// Talking to the server

let toastTimer;
function say(message, kind = "") {
  Object.assign($("#toast"), { textContent: message, className: kind, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").hidden = true), 2500 + 50 * message.length);
}

let leaving = false;
function go(url, message) {
  if (message) keep("message", message);
  leaving = true;
  location.assign(url);
}

async function post(url, body = {}) {
  const request = body instanceof Blob
    ? { body }
    : { body: JSON.stringify(body), headers: { "content-type": "application/json" } };
  const response = await fetch(url, { method: "POST", ...request }).catch(() => {
    throw new Error("The app did not answer, so this may not be saved. Is hybrid review still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  const answer = await response.json();
  for (const [id, html] of Object.entries(answer.parts ?? {})) swap(id, html);
  if (answer.go) go(answer.go, answer.message);
  else if (answer.message) say(answer.message);
  return answer;
}

function swap(id, html) {
  const focused = document.activeElement.id;
  const unsent = $("#comment")?.value;
  document.getElementById(id).innerHTML = html;
  if (unsent) $("#comment").value = unsent;
  document.getElementById(focused)?.focus({ preventScroll: true });
  localTimes();
}

// One at a time, so that quick keys reach the server in the order in which they were pressed.
let pending = Promise.resolve();
function inTurn(element, work) {
  element.ariaBusy = "true";
  pending = pending
    .then(() => leaving || work(element))
    .catch((error) => say(error.message, "error"))
    .finally(() => (element.ariaBusy = null));
}

async function review(decision) {
  const answer = await post($("#case").dataset.reviews, { ...decision, reviewer: $("#reviewer").value });
  keep("undo", [...recall("undo", []), answer.review]);
}

// The queue's order is fixed when it is shown, since a decision moves a case to its end.

function neighbour(by) {
  const { cases = [], page, next } = recall("queue", {});
  const at = cases.indexOf(location.href);
  if (at < 0) return $("#to-queue").href;
  return cases[at + by] ?? ((by > 0 && next) || page);
}

// The viewer

const view = { scale: 1, x: 0, y: 0 };
function move(factor, { x, y } = {}, shift = { x: 0, y: 0 }) {
  const { clientWidth: width, clientHeight: height } = $("#frame");
  const scale = Math.min(Math.max(view.scale * factor, 1), 32);
  const place = (now, about, side, by) =>
    Math.min(Math.max(about - ((about - now) * scale) / view.scale + by, side * (1 - scale)), 0);
  Object.assign(view, {
    x: place(view.x, x ?? width / 2, width, shift.x),
    y: place(view.y, y ?? height / 2, height, shift.y),
    scale,
  });
  $("#canvas").style.transform = `translate(${view.x}px, ${view.y}px) scale(${scale})`;
  $("#frame").classList.toggle("zoomed", scale > 1);
}

function fit() {
  const { naturalWidth: width, naturalHeight: height } = $("#picture");
  const scale = Math.min($("#frame").clientWidth / width, $("#frame").clientHeight / height);
  for (const image of width ? $$("#canvas img") : []) {
    Object.assign(image.style, { width: `${width * scale}px`, height: `${height * scale}px` });
  }
}

function overlay(button, on = button.ariaPressed !== "true") {
  const layer = document.getElementById(button.dataset.layer);
  layer.onerror = async () => say(await (await fetch(layer.src)).text(), "error");
  if (on && !layer.src) layer.src = layer.dataset.src;
  layer.hidden = !on;
  button.ariaPressed = on;
  keep("overlays", $$("[data-do=overlay][aria-pressed=true]").map((each) => each.dataset.layer));
}

function showLime(on) {
  $("#lime").hidden = $("#lime-layer").hidden = !on;
  $("#explain").ariaPressed = on;
  if (!on) return;
  const chosen = $("#lime-target").selectedOptions[0];
  $("#lime-layer").src = chosen.dataset.layer;
  $$(".lime-notes").forEach((notes, index) => (notes.hidden = index !== chosen.index));
}

// Actions. Those that only change the view run at once; the others wait their turn.

const atOnce = {
  overlay: (button) => overlay(button),
  zoom: (button) => move(Number(button.dataset.by)),
};

const edit = () => Object.fromEntries(new FormData($("#editor")));

const actions = {
  post: (button) => post(button.dataset.url),
  step({ dataset: { by } }) {
    if ($("#case")) return go(neighbour(Number(by)));
    const tiles = $$("#tiles a");
    tiles[Math.max(tiles.indexOf(document.activeElement) + Number(by), 0)]?.focus();
  },
  async decide({ dataset: { action, label } }) {
    $("#relabel").close();
    await review({ action, label });
    go(neighbour(1), `${$("#decision b").textContent}: ${$("h1").textContent}. Press U to undo.`);
  },
  async correct(field) {
    await review({ action: "correct", facts: { [field.name]: field.value.trim() || "unknown" } });
    $("#lime").replaceChildren();
    showLime(false);
  },
  async comment(form) {
    await review({ action: "comment", comment: form.elements.comment.value });
    $("#comment").value = "";
    $("#comment").blur();
  },
  async undo({ dataset }) {
    const mine = recall("undo", []);
    const id = Number(dataset.review ?? mine.at(-1));
    if (!id) return say("This tab has nothing to undo. Older decisions have Undo in their history.");
    await post(address(`/reviews/${id}/undo`));
    keep("undo", mine.filter((each) => each !== id));
  },
  async lime(button) {
    if (!$("#lime-target")) await post(button.dataset.url);
    showLime($("#lime").hidden);
  },
  async preview(form) {
    const sent = JSON.stringify(edit());
    say("Checking the rules against every combination of facts…");
    await post(form.dataset.preview, edit());
    $("#toast").hidden = true;
    if (sent === JSON.stringify(edit())) $("#preview").focus();
    else $("#preview").replaceChildren();
  },
  save: () => post($("#editor").dataset.save, edit()),
};

function upload(file) {
  if (!file) return;
  const limit = Number($("#drop").dataset.limit);
  if (file.size > limit) return say(`${file.name} is over ${limit / 2 ** 20} MB. Use hybrid classify.`, "error");
  say(`Classifying ${file.name}…`);
  inTurn($("main"), () => post(address("/upload", { name: file.name }), file));
}

function localTimes() {
  const style = { dateStyle: "medium", timeStyle: "short" };
  for (const time of $$("time")) time.textContent = new Date(time.dateTime).toLocaleString([], style);
}

// Events

addEventListener("click", ({ target }) => {
  const button = target.closest("[data-do], [data-opens]");
  if (!button) return;
  const { do: name, opens } = button.dataset;
  if (opens) document.getElementById(opens).showModal();
  else if (name in atOnce) atOnce[name](button);
  else inTurn(button, actions[name]);
});

addEventListener("submit", (event) => {
  if (!event.target.dataset.submit) return;
  event.preventDefault();
  inTurn(event.target, actions[event.target.dataset.submit]);
});

addEventListener("change", ({ target }) => {
  if ("fact" in target.dataset) inTurn(target, actions.correct);
  else if (target.id === "lime-target") showLime(true);
  else if (target.id === "upload") upload(target.files[0]);
  else if (target.id === "reviewer") localStorage.setItem("reviewer", target.value);
  else if (target.matches(".filters select") && !usingKeys) target.form.submit();
});

// Save stands under the preview, so what is saved is always what was previewed.
addEventListener("input", ({ target }) => target.closest("#editor") && $("#preview").replaceChildren());

let usingKeys = false;
addEventListener("pointerdown", () => (usingKeys = false));
addEventListener("keydown", (event) => {
  usingKeys = true;
  const { key, target } = event;
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (key === "Enter" && modified) return target.form?.requestSubmit();
  if (key === "Escape") return target.blur();
  if (modified || target.matches("textarea, select, input:not([type=radio], [type=file])")) return;
  const dialog = $("dialog[open]");
  const element = $$("[data-key]").find(
    (each) => each.closest("dialog") === dialog && each.dataset.key.split(" ").includes(key.toLowerCase()),
  );
  if (!element || (event.repeat && element.dataset.do === "decide")) return;
  event.preventDefault();
  if (element.matches("input, select")) element.focus();
  else element.click();
});

addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  $("#drop").hidden = false;
});
addEventListener("dragleave", () => ($("#drop").hidden = true));
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  $("#drop").hidden = true;
  upload(event.dataTransfer.files[0]);
});
// The Back button must not bring back a page from before a decision.
addEventListener("pageshow", (event) => event.persisted && location.reload());

$("#reviewer").value = localStorage.getItem("reviewer") || $("#reviewer").value;
localTimes();
if (recall("message")) say(recall("message"));
keep("message", null);

if ($("#tiles")) {
  keep("queue", { cases: $$("#tiles a").map((a) => a.href), page: location.href, next: $("[rel=next]")?.href });
}

if ($("#case")) {
  const { cases = [] } = recall("queue", {});
  const at = cases.indexOf(location.href);
  if (at >= 0) $("#place").textContent = `${at + 1} of ${cases.length}`;
}

if ($("#picture")) {
  const wanted = recall("overlays", []);
  for (const button of $$("[data-do=overlay]")) overlay(button, wanted.includes(button.dataset.layer));
  const frame = $("#frame");
  $("#picture").addEventListener("load", fit);
  new ResizeObserver(fit).observe(frame);
  const pointer = ({ clientX, clientY }) => {
    const { left, top } = frame.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  };
  frame.addEventListener("wheel", (event) => {
    event.preventDefault();
    move(Math.exp(-event.deltaY / 400), pointer(event));
  });
  frame.addEventListener("pointermove", ({ buttons, movementX: x, movementY: y }) => {
    if (buttons) move(1, {}, { x, y });
  });
}
