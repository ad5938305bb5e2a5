// Controls that edit one property of a draft, and show the service's problems with it.

import { capitalised } from "../lib/format.js";
import { showProblem } from "../ui/controls.js";

/** The service words its problems for agent.toml. These are this page's words for the same things. */
export function inPageWords(message) {
  return message
    .replace(/ \(in ['"].*['"]\)$/, "") // beside its field, the place is plain
    .replace(/^must be 1 to \d+ values, not 0$/, "add at least one value")
    .replace(/; max_values .*/, ". Remove some, or raise “Most values of each” under Time and limits.")
    .replace(
      /^at most (\d+), not (\d+); max_parameters .*/,
      "there are $2, and “Most parameters” is $1. Remove some, or raise it under Time and limits.",
    )
    .replace(/parameters\[(\d+)\]/, (_, index) => `also the name of parameter ${Number(index) + 1}`)
    .replace("a national spelling needs region", "without + and a country code, it needs a Region")
    .replace(/\ba string\b/g, "text")
    .replace(/^Expected `int`.*/, "must be a whole number");
}

/** "maxValues" as "Max values". */
export function settingName(key) {
  return key === "llm"
    ? "Extractor"
    : capitalised(key.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`));
}

/** Keep `target[key]` in step with `control`. `path` is the service's name for that field. */
export function bind(draft, control, { target, key, path = key, read = () => control.value }) {
  control.dataset.field = path;
  if (draft.readOnly) control[control.matches("select, [type=checkbox]") ? "disabled" : "readOnly"] = true;
  control.addEventListener("input", () => {
    target[key] = read();
    draft.edited();
  });
  return control;
}

/** Put each problem beside its control, and return those that have none. */
export function placeProblems(form, problems) {
  const homeless = new Set(problems);
  for (const control of form.querySelectorAll("[data-field]")) {
    const path = control.dataset.field;
    const own = problems.filter(({ field }) => field === path || field.replace(/\[\d+\]$/, "") === path);
    for (const problem of own) homeless.delete(problem);
    const lines = own.map(({ field, message }) => {
      const index = field.slice(path.length).match(/\d+/);
      const rule = inPageWords(message);
      return index ? `Value ${Number(index[0]) + 1} ${rule}` : capitalised(rule);
    });
    // Nobody is told off for a field that they have not typed in yet.
    showProblem(control, "untouched" in control.dataset ? "" : lines.join("\n"));
  }
  return [...homeless];
}
