// What a reviewer says of a case. A fact that is being chosen and a comment that is being typed are
// drafts: they are stored once, when the reviewer applies them or does anything else.

import { keyHandlers } from "./keys.js";
import { $, $$, actions, address, hooks, inTurn, keep, post, recall, reviewer, say, send, swap, visit } from "./page.js";
import { neighbour } from "./queue.js";

// `path` is where to post to take it back.
export const undoable = (path) => path && keep("undo", [...recall("undo", []), path]);

async function review(decision) {
  const answer = await send($("#case").dataset.reviews, { shown: $("#accept").dataset.label || null, ...decision });
  undoable(answer.undo);
  return answer;
}

async function reviewInPlace(decision) {
  for (const [id, html] of Object.entries((await review(decision)).parts)) swap(id, html);
  if (decision.facts) dispatchEvent(new Event("corrected"));
}

export const correct = (facts) => reviewInPlace({ action: "correct", facts });

actions.decide = async ({ dataset: { action, label } }) => {
  $("#relabel").close();
  const { message } = await review({ action, label: label || null });
  await visit(await neighbour(1));
  say(message);
};

actions.undo = async ({ dataset }) => {
  const mine = recall("undo", []);
  const path = dataset.undo ?? mine.at(-1);
  if (!path) return say("This tab has nothing to undo. Your older decisions have Undo in their history.");
  keep("undo", mine.filter((each) => each !== path));
  await post(address(path));
};

const person = (name) => name.toLowerCase().split(/\s+/).join(" ");
function offerOwnUndos() {
  for (const button of $$("[data-reviewer]")) button.hidden = person(button.dataset.reviewer) !== person(reviewer());
}
hooks.swapped.push(offerOwnUndos);
$("#reviewer").addEventListener("input", offerOwnUndos);

// Drafts

const storedOption = (list) => [...list.options].find((option) => option.defaultSelected);

function isDraft(field) {
  if (field.type === "radio") return field.checked && !field.defaultChecked;
  return field.value !== (field.options ? storedOption(field).value : field.defaultValue);
}

const draftFacts = () => $$("[data-fact]").filter(isDraft);
const draftComment = () => $("#comment")?.value.trim();
const markDrafts = () => $$("#facts tr").forEach((row) => row.classList.toggle("draft", $$("[data-fact]", row).some(isDraft)));

function dropDrafts() {
  $("#facts")?.reset();
  markDrafts();
}

hooks.settle.push(async () => {
  const fields = draftFacts();
  if (fields.length) {
    const facts = Object.fromEntries(fields.map((field) => [field.dataset.fact, field.value.trim() || "unknown"]));
    const stored = fields.map((field) => field.defaultValue);
    for (const field of fields) if (field.type === "text") field.defaultValue = field.value;
    await correct(facts).catch((error) => {
      fields.forEach((field, index) => (field.defaultValue = stored[index]));
      dropDrafts();
      throw error;
    });
  }
  const comment = draftComment();
  if (comment) {
    $("#comment").value = "";
    await reviewInPlace({ action: "comment", comment }).catch((error) => {
      $("#comment").value = comment;
      throw error;
    });
  }
});

const applyDrafts = () => (draftFacts().length || draftComment()) && inTurn(null);

function stepFact(field, by) {
  if (field.options) {
    field.selectedIndex = Math.min(Math.max(field.selectedIndex + by, 0), field.length - 1);
  } else {
    const levels = $$("input", field.closest(".levels"));
    Object.assign(levels[levels.indexOf(field) + by] ?? field, { checked: true }).focus();
  }
  markDrafts();
}

keyHandlers.push((key, target) => {
  if (!target.matches("[data-fact], #comment")) return false;
  const by = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[key];
  if (by && target.type !== "text") stepFact(target, by);
  else if (key === "Enter") {
    if (target.type === "text") target.blur();
    applyDrafts();
  } else {
    if (key === "Escape" && target.id !== "comment") dropDrafts();
    if (key === "Tab" && draftFacts().length) inTurn(null);
    return false;
  }
  return true;
});

// A field that is left by the pointer waits for the click: a swap now would take its button away.
let pressed = false;
addEventListener("pointerdown", () => (pressed = true));
addEventListener("pointerup", () => (pressed = false));
addEventListener("input", ({ target }) => target.matches("[data-fact]") && markDrafts());
addEventListener("change", ({ target }) => {
  if (target.matches("[data-fact]") && !(pressed && target.type === "text") && isDraft(target)) inTurn(null);
});
addEventListener("click", ({ target }) => !target.closest("#facts, #comment") && draftFacts().length && inTurn(null));
addEventListener("beforeunload", (event) => (draftFacts().length || draftComment()) && event.preventDefault());

actions.settle = () => {};
