// The queue, and the order of cases. It is fixed when a list is shown, since a decision moves a
// case to the queue's end.

import { $, $$, actions, address, fetchPage, hooks, inTurn, keep, recall, say, send, visit } from "./page.js";

const links = (page) => $$("[data-cases] a[data-case]", page).map((link) => link.getAttribute("href"));
// A drain has one place in the order, whichever of its pictures is open.
function here() {
  const { cases = [] } = recall("order", {}), { place, id } = $("[data-place]")?.dataset ?? {};
  return [place, address(`/case/${id}`)].find((link) => cases.includes(link)) ?? location.pathname + location.search;
}

function remember(page, url, earlier = []) {
  const cases = [...earlier, ...links(page).filter((link) => !earlier.includes(link))];
  keep("order", { cases, list: url, next: $("[rel=next]", page)?.getAttribute("href") });
}

// The case before or after this one, on the list's next page if need be; else the list itself.
export async function neighbour(by) {
  const { cases = [], list, next } = recall("order", {});
  const at = cases.indexOf(here());
  if (at < 0) return list ?? $("#to-drains, #to-queue").href;
  if (at + by === cases.length && next) {
    remember(await fetchPage(next), next, cases);
    keep(`to-${new URL(next, location).pathname.slice(1)}`, next);
  }
  return recall("order").cases[at + by] ?? list;
}

actions.step = async ({ dataset }) => {
  const by = Number(dataset.by);
  if ($("[data-place]")) return visit(await neighbour(by));
  const cases = $$("[data-cases] a[data-case]");
  cases[Math.max(cases.indexOf(document.activeElement) + by, 0)]?.focus();
};

// Back at the case that was open or, if it has left this list, at the nearest that has not.
export function rememberList() {
  const { cases = [] } = recall("order", {});
  const at = cases.indexOf(recall("place")), present = links(document);
  const nearest = at < 0 ? [] : [...cases.slice(at), ...cases.slice(0, at).reverse()];
  $$("[data-cases] a[data-case]")[present.indexOf(nearest.find((each) => present.includes(each)))]?.focus();
  keep("place", null);
  remember(document, here());
}

hooks.shown.push(() => {
  const { cases = [], next } = recall("order", {});
  if ($("[data-place]")) {
    keep("place", here());
    if (cases.includes(here())) $("#place").textContent = `${cases.indexOf(here()) + 1} of ${cases.length}${next ? "+" : ""}`;
  }
  if ($("#tiles")) rememberList();
  // Q and G lead back to the queue and to the survey as they were left.
  for (const link of $$("#to-drains, #to-queue, #to-survey")) {
    if (link.ariaCurrent) keep(link.id, here());
    else link.href = recall(link.id, link.href);
  }
});

addEventListener("change", ({ target }) => {
  if (target.matches(".filters select")) target.form.requestSubmit();
  if (target.id === "upload") upload([...target.files]);
  if (target.id === "add-pictures") upload([...target.files], teachingFolder());
});

// Uploads are classified, unless the page is for teaching: then they join the pictures to draw on.

const teachingFolder = () => $("[data-adds]")?.dataset.adds;

function upload(files, folder) {
  const limit = Number($("#drop").dataset.limit), cases = [], failures = [];
  inTurn(async () => {
    for (const [index, file] of files.entries()) {
      say(`${folder ? "Adding" : "Classifying"} ${file.name} (${index + 1} of ${files.length})…`);
      try {
        if (file.size > limit) throw new Error(`${file.name} is over ${limit / 2 ** 20} MB. ${folder ? "Copy it into the folder" : "Use hybrid classify"}.`);
        cases.push((await send(address(folder ?? "/upload", { name: file.name }), file)).go);
      } catch (error) {
        failures.push(error.message);
      }
    }
    if (cases.length) {
      if (!folder) keep("order", { cases: [...new Set(cases)], list: $("#to-queue").href });
      await visit(cases[0]);
    }
    say([`Added ${cases.length} of ${files.length}.`, ...failures].join(" "), failures.length ? "error" : "");
  });
}

addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  $("#drop p").textContent = teachingFolder() ? "Drop pictures to draw on them" : "Drop images to classify them";
  $("#drop").hidden = false;
});
addEventListener("dragleave", () => ($("#drop").hidden = true));
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  $("#drop").hidden = true;
  upload([...event.dataTransfer.files], teachingFolder());
});
