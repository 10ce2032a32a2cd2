// Training and learning go on in the app, whatever page is open. This follows their progress.

import { $, actions, complain, get, hooks, send, swap } from "./page.js";

const PAUSE_MS = 400;

async function follow(element) {
  for (let running = true; running && element.isConnected; ) {
    const answer = await get(element.dataset.url);
    if (element.isConnected) swap("job", answer.job);
    if ((running = answer.running)) await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
}

actions.startJob = async (button) => {
  await send(button.dataset.url);
  button.disabled = true;
  follow($("#job")).catch(complain);
};

hooks.shown.push(() => {
  if ($("#job [data-running]")) follow($("#job")).catch(complain);
});
