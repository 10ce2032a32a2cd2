// Training and learning go on in the app, whatever page is open. This follows their progress.

import { $, actions, complain, get, hooks, send, swap } from "./page.js";

const pause = () => new Promise((resolve) => setTimeout(resolve, 500, true));

async function follow(element) {
  do {
    const { job } = await get(element.dataset.url);
    if (!element.isConnected) return;
    swap("job", job);
  } while ($("[data-running]", element) && (await pause()));
}

actions.startJob = async (button) => {
  await send(button.dataset.url);
  button.disabled = true;
  follow($("#job")).catch(complain);
};

hooks.shown.push(() => {
  if ($("#job [data-running]")) follow($("#job")).catch(complain);
});
