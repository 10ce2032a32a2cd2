// The rule editor. Save stands under the preview, so what is saved is always what was previewed.

import { $, actions, hooks, post, say } from "./page.js";

const edit = () => Object.fromEntries(new FormData($("#editor")));

actions.preview = async (form) => {
  const sent = JSON.stringify(edit());
  say("Checking the rules…");
  await post(form.dataset.preview, edit());
  say("");
  if (sent === JSON.stringify(edit())) $("#preview").focus();
  else $("#preview").replaceChildren();
};

actions.save = () => post($("#editor").dataset.save, edit());

// The class that a preview offered joins this edit, for as long as the rule concludes it.
actions.newClass = ({ dataset: { name, overriding } }) => {
  $("[name=new_class]").value = name;
  $("[name=overriding]").value = overriding;
  return actions.preview($("#editor"));
};

addEventListener("input", ({ target }) => {
  if (!target.closest("#editor")) return;
  $("#preview").replaceChildren();
  const added = $("[name=new_class]");
  if (added && !target.form.swrl.value.split(/[^\p{L}\p{N}_]+/u).includes(added.value)) added.value = "";
});

// A file that cannot be read opens with the line at fault selected.
hooks.shown.push(() => {
  const source = $("#source");
  if (!source) return;
  const lines = source.value.split("\n"), at = Math.min(Number(source.dataset.line), lines.length) - 1;
  const start = lines.slice(0, at).reduce((length, line) => length + line.length + 1, 0);
  source.setSelectionRange(start, start + lines[at].length);
  source.scrollTop = (source.scrollHeight * at) / lines.length - source.clientHeight / 2;
});
