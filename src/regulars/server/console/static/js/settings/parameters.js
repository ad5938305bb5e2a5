// The parameter editor.

import { fill, h } from "../lib/dom.js";
import { variableOf } from "../lib/format.js";
import { button, field, select } from "../ui/controls.js";
import { badge, card } from "../ui/surfaces.js";
import { bind } from "./fields.js";
import { valuesField } from "./values.js";

const TYPES = [
  ["string", "Text"],
  ["number", "Number"],
  ["boolean", "Yes or no"],
];
const MODES = [
  ["replace", "Replace: keep the latest"],
  ["append", "Append: keep a history"],
];
const PARSERS = { string: String, number: numberOrText };

export function parametersCard(draft) {
  const { parameters } = draft.definition;
  const list = h("div.stack");
  const count = badge("");
  const add = button({ label: "Add parameter", symbol: "plus", kind: "small" }, addParameter);
  let editors = [];

  function show() {
    editors = parameters.map((parameter, index) =>
      editor(draft, parameter, index, () => removeParameter(index)),
    );
    const none = h("p.muted", "None yet. The name, open requests and summaries are remembered without any.");
    fill(list, editors.length > 0 ? editors.map(({ element }) => element) : none);
  }

  function showCounts() {
    const most = draft.limit("maxParameters");
    count.textContent = `${parameters.length} of ${most}`;
    add.disabled = parameters.length >= most;
    for (const { refreshHints } of editors) refreshHints();
  }

  function addParameter() {
    parameters.push({ name: "", type: "string", description: "", values: [], mode: "replace" });
    show();
    for (const control of list.lastChild.querySelectorAll("[data-field]")) {
      control.dataset.untouched = "";
      control.addEventListener("input", () => delete control.dataset.untouched);
    }
    list.lastChild.querySelector("input").focus();
    draft.edited();
  }

  function removeParameter(index) {
    parameters.splice(index, 1);
    show();
    draft.edited();
    add.focus();
  }

  show();
  showCounts();
  draft.watch(showCounts);
  const lead = "Business facts to look for in each conversation. Only the listed values are ever stored.";
  return card({ title: "Parameters", lead, aside: h("div.cluster", count, !draft.readOnly && add) }, list);
}

function editor(draft, parameter, index, onRemove) {
  const place = (key) => ({ target: parameter, key, path: `parameters[${index}].${key}` });
  const isStored = draft.storedParameters.has(parameter);
  const name = bind(draft, h("input", { value: parameter.name, autocomplete: "off" }), place("name"));
  const type = bind(draft, select(TYPES, parameter.type), place("type"));
  const mode = bind(draft, select(MODES, parameter.mode, { disabled: isStored }), place("mode"));
  const description = bind(
    draft,
    h("textarea", { dir: "auto" }, parameter.description),
    place("description"),
  );
  const variable = h("code.variable");
  const length = h("span");

  function valuesHint() {
    if (parameter.type === "boolean") return "";
    const { valueLength } = draft.verdict.limits;
    return `${parameter.values.length} of ${draft.limit("maxValues")} values, each up to ${valueLength} characters`;
  }

  const newValues = () =>
    valuesField(draft, {
      label: "Values",
      ...place("values"),
      parse: PARSERS[parameter.type],
      hint: valuesHint,
    });
  let values = newValues();

  type.addEventListener("input", () => {
    const kept = parameter.values.filter((value) => typeof value !== "boolean").map(String);
    parameter.values = parameter.type === "boolean" ? [true, false] : kept.map(PARSERS[parameter.type]);
    values.element.replaceWith((values = newValues()).element);
    draft.edited();
  });

  function refreshHints() {
    const [least, most] = draft.verdict.limits.descriptionLength;
    const used = [...parameter.description.trim()].length;
    length.textContent = `Tell the extractor what to look for, in ${least} to ${most} characters. Now ${used}.`;
    variable.textContent = parameter.name.trim() ? `/${variableOf(parameter.name)}` : "New parameter";
    values.refreshHint();
  }

  const element = h(
    "div.parameter.stack",
    { role: "group", "aria-label": `Parameter ${index + 1}` },
    h(
      "div.cluster.spread",
      variable,
      !draft.readOnly && button({ symbol: "trash", name: "Remove parameter", kind: "quiet.small" }, onRemove),
    ),
    h(
      "div.fields",
      field("Name", name),
      field("Type", type),
      field("Mode", mode, {
        hint: draft.readOnly ? "" : isStored ? "Chosen at creation" : "Fixed once it is saved",
      }),
    ),
    h("div.columns", field("Description", description, { hint: length }), values.element),
  );
  return { element, refreshHints };
}

/** A number if the text is one. Anything else goes to the service as typed, which says what is wrong. */
function numberOrText(text) {
  if (!/^-?\d+(\.\d+)?$/.test(text)) return text;
  return text.includes(".") || Number.isSafeInteger(Number(text)) ? Number(text) : BigInt(text);
}
