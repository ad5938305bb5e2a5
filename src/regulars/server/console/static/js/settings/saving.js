// The bar that appears with the first edit, and what stands between a draft and its saving.

import { drafts } from "../api.js";
import { fill, h } from "../lib/dom.js";
import { counted, shownValue, variableOf } from "../lib/format.js";
import { button } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { badge, bullets, toast } from "../ui/surfaces.js";
import { inPageWords, placeProblems, settingName } from "./fields.js";

const STALE = "Not saved: someone else has changed this agent since you opened it.";

export function saveBar(api, draft, form, refresh) {
  const status = h("div.cluster");
  const others = h("p.problem", { role: "alert" });
  let refusal = "";

  function show() {
    const { problems } = draft.verdict;
    const line = ({ field, message }) => (field ? `${settingName(field)}: ` : "") + inPageWords(message);
    const text = [...placeProblems(form, problems).map(line), refusal].join("\n").trim();
    if (others.textContent !== text) others.textContent = text; // an alert is read out at every change
    const count = problems.length > 0 && badge(`${counted(problems.length, "thing")} to fix`, "warning");
    fill(status, h("b", "Unsaved changes"), count);
    bar.hidden = !draft.isChanged;
  }

  async function save() {
    for (const control of form.querySelectorAll("[data-untouched]")) delete control.dataset.untouched;
    await draft.check();
    if (draft.verdict.problems.length > 0) return form.querySelector("[aria-invalid]")?.focus();
    if (!(await acceptsConsequences(draft))) return;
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
      if (error.status === 412) await offerToCombine(await api.read());
    }
  }

  async function offerToCombine(stored) {
    const clashes = draft.clashesWith(stored).map(settingName);
    const content = [
      h("p", "Nothing is saved yet. You can put your changes on top of theirs, look it over, and then save."),
      clashes.length > 0 && [
        h("p", "You both changed these, so yours would replace theirs:"),
        bullets(clashes),
      ],
    ];
    if (!(await ask({ title: "Someone else has changed this agent", content, confirm: "Keep my changes" })))
      return;
    draft.rebase(stored);
    await refresh();
  }

  async function discard() {
    const content = h("p", "Everything that you have changed since the last save is lost.");
    const question = { title: "Discard your changes?", content, confirm: "Discard changes", danger: true };
    if (await ask({ ...question, cancel: "Keep editing" })) await leave();
  }

  function leave() {
    draft.discard();
    return refresh();
  }

  const saveButton = button({ label: "Save changes", kind: "primary" }, save);
  const buttons = [button({ label: "Discard" }, discard), saveButton];
  const bar = h("div.card.save-bar.cluster.spread", h("div", status, others), h("div.cluster", buttons));
  show();
  draft.watch((event) => {
    if (event === "check") show();
    else bar.hidden = !draft.isChanged;
  });
  return bar;
}

/** What a save does beyond the obvious is said first. */
async function acceptsConsequences({ saved, definition, verdict }) {
  const lost = lostValues(saved, definition);
  const before = verdict.warnings.length > 0 ? (await drafts.check(saved)).warnings : [];
  const dead = verdict.warnings.filter(({ message }) => !before.some((old) => old.message === message));
  const content = [
    lost.length > 0 && [
      h("p", "What customers’ memory holds of these will no longer be recalled or shown:"),
      bullets(lost),
    ],
    dead.length > 0 && [
      h("p", "The instructions would reach the agent with names that nothing fills in:"),
      bullets(dead.map(({ message }) => message)),
    ],
    definition.retentionDays < saved.retentionDays &&
      h(
        "p",
        `Only what is said from now on expires after ${counted(definition.retentionDays, "day")}. `,
        "What is already stored keeps the expiry date that it has.",
      ),
  ].filter(Boolean);
  return (
    content.length === 0 || ask({ title: "Before you save", content, confirm: "Save anyway", danger: true })
  );
}

function lostValues(saved, definition) {
  const folded = (value) => (typeof value === "string" ? value.toLowerCase() : value);
  return saved.parameters.flatMap((old) => {
    const now = definition.parameters.find(
      ({ name }) => folded(variableOf(name)) === folded(variableOf(old.name)),
    );
    if (!now || now.type !== old.type || now.mode !== old.mode) return [old.name];
    const gone = old.values.filter((value) => !now.values.map(folded).includes(folded(value)));
    return gone.map((value) => `${old.name}: ${shownValue(value)}`);
  });
}
