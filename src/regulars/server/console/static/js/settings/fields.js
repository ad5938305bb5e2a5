// Controls that edit one property of a draft, and show the service's problems with it.

import { capitalised } from "../lib/format.js";
import { showProblem } from "../ui/controls.js";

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
    own.forEach((problem) => homeless.delete(problem));
    const lines = own.map(({ field, message }) => {
      const index = field.slice(path.length).match(/\d+/);
      const rule = message.replace(/ \(in ['"].*['"]\)$/, ""); // beside its field, the place is plain
      return index ? `Value ${Number(index[0]) + 1} ${rule}` : capitalised(rule);
    });
    // Nobody is told off for a field that they have not typed in yet.
    showProblem(control, "untouched" in control.dataset ? "" : lines.join("\n"));
  }
  return [...homeless];
}
