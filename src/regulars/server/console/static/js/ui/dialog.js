// Modal questions. The browser holds the focus inside, closes on Escape and gives the focus back.

import { fill, h, uniqueId } from "../lib/dom.js";
import { button, whileBusy } from "./controls.js";
import { notice, toast } from "./surfaces.js";

/**
 * Ask before running `action`. If that fails, the dialog stays open and says why.
 * Resolves to whether it was done. Without `confirm`, the dialog only informs.
 * `about` names whom it acts on. A `long` one opens at its top, and not at its first control.
 * @param {{ title: string, about?: string, content: unknown, confirm?: string, cancel?: string,
 *   danger?: boolean, long?: boolean, action?: () => unknown }} question
 * @returns {Promise<boolean>}
 */
export function ask(question) {
  const { title, about, content, confirm, cancel, danger = false, long = false, action } = question;
  const id = uniqueId();
  const problem = h("div", { hidden: true });
  const onclick = (event) => event.detail > 1 && event.preventDefault(); // a double click on what opened it
  const submit = confirm && h(`button.button.primary.${danger ? "danger" : ""}`, { onclick }, confirm);
  const leave = button({ label: cancel ?? (confirm ? "Cancel" : "Done") }, () => dialog.close());

  function onsubmit(event) {
    event.preventDefault();
    if (!submit || submit.ariaBusy) return;
    const run = async () => {
      await action?.();
      done = true;
      dialog.close();
    };
    running = whileBusy(submit, run, (error) => {
      if (dialog.open) fill(problem, notice(error.message, { tone: "danger" })).hidden = false;
      else toast(`“${confirm}” failed. ${error.message}`, "danger");
    });
  }

  let done = false;
  let running;
  const heading = h(
    "header",
    h("h2", { id, tabindex: long && -1, autofocus: long }, title),
    about && h("p.about.said", { id: `${id}-about` }, h("bdi", about)),
  );
  const form = h("form.stack", { onsubmit }, heading, content, problem, h("footer.cluster", leave, submit));
  const names = { "aria-labelledby": id, "aria-describedby": about && `${id}-about` };
  const dialog = document.body.appendChild(h("dialog", names, form));
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", async () => {
      dialog.remove();
      await running; // Escape does not call back a request that was sent
      resolve(done);
    });
  });
}

export function closeDialog() {
  document.querySelector("dialog")?.close();
}
