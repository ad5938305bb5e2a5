// Modal questions. The browser holds the focus inside, closes on Escape and gives the focus back.

import { fill, h, uniqueId } from "../lib/dom.js";
import { button, whileBusy } from "./controls.js";
import { notice } from "./surfaces.js";

/**
 * Ask before running `action`. If that fails, the dialog stays open and says why.
 * Resolves to whether it was done. Without `confirm`, the dialog only informs.
 * A `long` one opens at its top, and not at its first control.
 */
export function ask({ title, content, confirm, danger = false, long = false, action = () => {} }) {
  const id = uniqueId();
  const problem = h("div", { hidden: true });
  const submit = confirm && h(`button.button.primary.${danger ? "danger" : ""}`, confirm);
  const cancel = button({ label: confirm ? "Cancel" : "Done" }, () => dialog.close());

  function onsubmit(event) {
    event.preventDefault();
    if (!submit) return;
    const run = async () => {
      await action();
      done = true;
      dialog.close();
    };
    running = whileBusy(submit, run, (error) => {
      fill(problem, notice(error.message, { tone: "danger" })).hidden = false;
    });
  }

  let done = false;
  let running;
  const footer = h("footer.cluster", cancel, submit);
  const heading = h("h2", { id, tabindex: long && -1, autofocus: long }, title);
  const form = h("form.stack", { onsubmit }, heading, content, problem, footer);
  const dialog = document.body.appendChild(h("dialog", { "aria-labelledby": id }, form));
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", async () => {
      dialog.remove();
      await running; // Escape does not call back a request that was sent
      resolve(done);
    });
  });
}
