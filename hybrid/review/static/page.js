// What every view shares. The server renders each page; scripts post, and swap in what comes back.
// An element's data-do names its action, and data-key its keys.

export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

const token = new URLSearchParams(location.search).get("token");
export const address = (path, query) => `${path}?${new URLSearchParams({ ...query, token })}`;

// A tab's memory lasts for one start of the app: the next one on this port may serve another run.
if (sessionStorage.getItem("token") !== token) sessionStorage.clear();
sessionStorage.setItem("token", token);
export const recall = (name, otherwise) => JSON.parse(sessionStorage.getItem(name)) ?? otherwise;
export const keep = (name, value) => sessionStorage.setItem(name, JSON.stringify(value));

// Each tab has its own reviewer. A new tab starts with the name last typed for this start of the app.
const typedLast = JSON.parse(localStorage.getItem("last reviewer")) ?? {};
const nameField = $("#reviewer");
nameField.value = recall("reviewer", typedLast[token] ?? nameField.defaultValue);
keep("reviewer", nameField.value);
nameField.addEventListener("input", () => {
  keep("reviewer", nameField.value);
  localStorage.setItem("last reviewer", JSON.stringify({ [token]: nameField.value }));
});
export const reviewer = () => nameField.value.trim() || nameField.defaultValue;

let toastTimer;
export function say(message, kind = "") {
  Object.assign($("#toast"), { textContent: message, className: kind, hidden: !message });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").hidden = true), 2500 + 50 * message.length);
}
export const complain = (error) => say(error.message, "error");

// Views register here.
export const actions = {}; // these talk to the server, so each waits its turn
export const controls = {}; // these change only the view, so they run at once
export const hooks = {
  shown: [], // a page has been put in; each may return what to do when it is taken out
  swapped: [], // a page, or a part of one, has been put in
  settle: [], // store what is typed or chosen but not yet sent
  idle: [], // no work is waiting; told whether the last piece failed
};

// Turns: one piece of work at a time, in the order asked for. A failure cancels those behind it,
// since they were meant for a page that did not come.

const turns = [];
export const isBusy = () => turns.length > 0;

export async function inTurn(work) {
  if (turns.push(work) > 1) return;
  document.body.ariaBusy = "true";
  let failed = false;
  try {
    for (; turns.length; turns.shift()) {
      for (const settle of hooks.settle) await settle();
      await turns[0]?.();
    }
  } catch (error) {
    complain(error);
    turns.length = 0;
    failed = true;
  }
  document.body.ariaBusy = null;
  hooks.idle.forEach((hook) => hook(failed));
}

// Requests

async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The app did not answer, so this may not be saved. Is hybrid review still running?");
  });
  const isPage = response.headers.get("content-type")?.startsWith("text/html");
  if (!response.ok && !isPage) throw new Error(await response.text());
  return response;
}

export const get = async (url) => (await request(url)).json();

export async function send(url, body = {}) {
  const content = body instanceof Blob
    ? { body }
    : { body: JSON.stringify({ ...body, reviewer: reviewer() }), headers: { "content-type": "application/json" } };
  return (await request(url, { method: "POST", ...content })).json();
}

// An answer may hold `parts` to swap in by id, a page to `go` to, and a `message`.
export async function post(url, body) {
  const answer = await send(url, body);
  for (const [id, html] of Object.entries(answer.parts ?? {})) swap(id, html);
  if (answer.go) await visit(answer.go);
  if (answer.message) say(answer.message);
  return answer;
}

export function swap(id, html) {
  const part = document.getElementById(id);
  const focused = document.activeElement.id;
  const typed = $$("input[id]:not([type=radio])", part).filter((each) => each.value !== each.defaultValue);
  const unfolded = $$("details[id][open]", part);
  part.innerHTML = html;
  for (const { id, value } of typed) Object.assign(document.getElementById(id) ?? {}, { value });
  for (const { id } of unfolded) document.getElementById(id)?.setAttribute("open", "");
  document.getElementById(focused)?.focus({ preventScroll: true });
  hooks.swapped.forEach((hook) => hook());
}

// Pages are swapped in, not loaded, so that no key falls between two of them.

export async function fetchPage(url) {
  const response = await request(url, { headers: { accept: "text/html" } });
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

let cleanUps = [];
export function start() {
  cleanUps = hooks.shown.map((hook) => hook());
  hooks.swapped.forEach((hook) => hook());
  $("main [autofocus]")?.focus();
}

export async function visit(url) {
  const page = await fetchPage(url);
  cleanUps.forEach((cleanUp) => cleanUp?.());
  if (new URL(url, location).href !== location.href) {
    history.pushState(null, "", url);
    scrollTo(0, 0);
  }
  const filter = $(".filters select:focus")?.id;
  for (const part of ["nav", ".run", "main", "#help"]) $(part).replaceWith($(part, page));
  document.getElementById(filter)?.focus();
  document.title = page.title;
  start();
}

controls.say = ({ dataset }) => say(dataset.message);
actions.post = ({ dataset }) => post(dataset.url, JSON.parse(dataset.body ?? "{}"));

addEventListener("popstate", () => inTurn(() => visit(location.href)));

addEventListener("click", (event) => {
  const element = event.target.closest("[data-do], [data-opens], a[href]:not([download], [target])");
  if (!element || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const { do: name, opens } = element.dataset;
  // Settling may have replaced the element, as when a correction changes the class to accept.
  const current = () => document.getElementById(element.id) ?? element, page = $("main");
  if (name === "decide" && event.detail > 1) return; // a double click must not decide the next case
  if (opens) document.getElementById(opens).showModal();
  else if (name in controls) controls[name](element);
  else if (name) inTurn(() => page.isConnected && actions[name](current()));
  else inTurn(() => visit(element.getAttribute("href")));
});

addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method === "dialog") return;
  event.preventDefault();
  const fields = Object.fromEntries(new FormData(form));
  const { submit: name, url } = form.dataset;
  if (name in controls) controls[name](form);
  else if (name) inTurn(() => actions[name](form));
  else if (url) inTurn(() => post(url, fields));
  else {
    $("input:focus", form)?.blur(); // the next key is for the results
    inTurn(() => visit(address(form.getAttribute("action"), fields)));
  }
});

hooks.swapped.push(() => {
  const style = { dateStyle: "medium", timeStyle: "short" };
  for (const time of $$("time")) time.textContent = new Date(time.dateTime).toLocaleString([], style);
});
