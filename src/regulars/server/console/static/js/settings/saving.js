// The bar that appears with the first edit, and what stands between a draft and its saving.

import { fill, h } from "../lib/dom.js";
import { counted, shownValue, variableOf } from "../lib/format.js";
import { button } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { badge, toast } from "../ui/surfaces.js";
import { placeProblems } from "./fields.js";

const STALE = "Someone else has changed this agent since you opened it. Discard your changes to see theirs.";

export function saveBar(api, draft, form, refresh) {
  const status = h("div.cluster");
  const others = h("p.problem", { role: "alert" });
  let refusal = "";

  function show() {
    const { problems } = draft.verdict;
    const homeless = placeProblems(form, problems);
    const text = [...homeless.map(({ field, message }) => `${field}: ${message}`), refusal].join("\n").trim();
    if (others.textContent !== text) others.textContent = text; // an alert is read out at every change
    const count = problems.length > 0 && badge(`${counted(problems.length, "thing")} to fix`, "warning");
    fill(status, h("b", "Unsaved changes"), count);
    bar.hidden = !draft.isChanged;
  }

  async function save() {
    for (const control of form.querySelectorAll("[data-untouched]")) delete control.dataset.untouched;
    await draft.check();
    if (draft.verdict.problems.length > 0) return form.querySelector("[aria-invalid]")?.focus();
    if (!(await acceptsLosses(draft))) return;
    refusal = "";
    form.inert = true; // what was typed from now on would be lost
    try {
      await api.save(draft.definition, draft.etag);
      await leave();
      toast("Saved");
    } catch (error) {
      refusal = error.status === 412 ? STALE : error.message;
      form.inert = false;
      saveButton.focus();
      show();
    }
  }

  function leave() {
    draft.discard();
    return refresh();
  }

  const saveButton = button({ label: "Save changes", kind: "primary" }, save);
  const buttons = [button({ label: "Discard" }, leave), saveButton];
  const bar = h("div.card.save-bar.cluster.spread", h("div", status, others), h("div.cluster", buttons));
  show();
  draft.watch((event) => (event === "check" ? show() : (bar.hidden = !draft.isChanged)));
  return bar;
}

/** Removing a parameter or a value hides what is remembered of it, so that is asked about first. */
function acceptsLosses({ saved, definition }) {
  const folded = (value) => (typeof value === "string" ? value.toLowerCase() : value);
  const lost = saved.parameters.flatMap((old) => {
    const now = definition.parameters.find(
      ({ name }) => folded(variableOf(name)) === folded(variableOf(old.name)),
    );
    if (!now || now.type !== old.type || now.mode !== old.mode) return [old.name];
    const gone = old.values.filter((value) => !now.values.map(folded).includes(folded(value)));
    return gone.map((value) => `${old.name}: ${shownValue(value)}`);
  });
  if (lost.length === 0) return true;
  const content = [
    h("p", "What customers’ memory holds of these will no longer be recalled or shown:"),
    h(
      "ul.bullets",
      lost.map((text) => h("li", text)),
    ),
  ];
  return ask({ title: "Save, and stop recalling these?", content, confirm: "Save anyway", danger: true });
}
