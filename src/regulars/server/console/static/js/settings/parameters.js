// The parameter editor.

import { fill, h } from "../lib/dom.js";
import { variableOf } from "../lib/format.js";
import { button, field, select } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { badge, card } from "../ui/surfaces.js";
import { bind } from "./fields.js";
import { valuesField } from "./values.js";

const TYPES = [
  ["string", "Text"],
  ["number", "Number"],
  ["boolean", "Yes or no"],
];
const MODES = [
  ["replace", "Replace the last"],
  ["append", "Append to history"],
];
const SOURCES = [
  ["conversation", "Conversations"],
  ["application", "Your application only"],
];
const PARSERS = { string: String, number: numberOrText };
const FULL = "To add another, raise “Most parameters” under Time and limits.";

const lastTyped = new WeakMap();

export function parametersCard(draft) {
  const { parameters } = draft.definition;
  const list = h("div.stack");
  const count = badge("");
  const add = button({ label: "Add parameter", symbol: "plus", kind: "small" }, addParameter);
  const full = h("p.hint");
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
    full.textContent = add.disabled && !draft.readOnly ? FULL : "";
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

  async function removeParameter(index) {
    const { name, description, values } = parameters[index];
    const content = h("p", "Its description and values go with it. Nothing changes until you save.");
    const question = {
      title: `Remove ${name || "this parameter"}?`,
      content,
      confirm: "Remove",
      danger: true,
    };
    if ((description || values.length > 0) && !(await ask(question))) return;
    parameters.splice(index, 1);
    show();
    draft.edited();
    add.focus();
  }

  show();
  showCounts();
  draft.watch(showCounts);
  const lead = "Business facts to look for in each conversation. Only the listed values are ever stored.";
  return card(
    { title: "Parameters", lead, aside: h("div.cluster", full, count, !draft.readOnly && add) },
    list,
  );
}

function editor(draft, parameter, index, onRemove) {
  const place = (key) => ({ target: parameter, key, path: `parameters[${index}].${key}` });
  const isStored = draft.storedParameters.has(parameter);
  const name = bind(draft, h("input", { value: parameter.name, autocomplete: "off" }), place("name"));
  const type = bind(draft, select(TYPES, parameter.type), place("type"));
  const mode = bind(draft, select(MODES, parameter.mode, { disabled: isStored }), place("mode"));
  const source = select(SOURCES, parameter.source ?? "conversation");
  // The service leaves the default out, and an edit that is undone must leave no change behind.
  bind(draft, source, {
    ...place("source"),
    read: () => (source.selectedIndex > 0 ? source.value : undefined),
  });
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

  // Arrow keys pass through every type, so each one starts from the values as they were last typed.
  let converted = null;
  type.addEventListener("input", () => {
    const isTyped = parameter.values !== converted && typeof parameter.values[0] !== "boolean";
    if (isTyped) lastTyped.set(parameter, parameter.values);
    const typed = (lastTyped.get(parameter) ?? []).map(String);
    converted = parameter.type === "boolean" ? [true, false] : typed.map(PARSERS[parameter.type]);
    parameter.values = converted;
    const replaced = values.element;
    values = newValues();
    replaced.replaceWith(values.element);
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
      field("Set by", source),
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
