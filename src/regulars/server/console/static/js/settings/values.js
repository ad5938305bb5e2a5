// A list of short values, edited as chips.

import { fill, h } from "../lib/dom.js";
import { shownValue } from "../lib/format.js";
import { button, field } from "../ui/controls.js";

// A pasted list has a value on each line or in each cell, or else between commas, though not those of 1,000.
const LINES = /[\r\n\t]/;
const COMMAS = /;|(?<!\d),|,(?!\d{3}\b)/;

/** `parse` turns what was typed into a value. Without it, the values are fixed. */
export function valuesField(draft, { label, target, key, path = key, parse, hint }) {
  const chips = h("ul.chips");
  const note = h("span");
  const input = h("input", { "data-field": path, autocomplete: "off", readonly: draft.readOnly || !parse });
  if (!input.readOnly) input.placeholder = "Add, then press Enter";

  function change(values) {
    target[key] = values;
    show();
    draft.edited();
  }

  function show() {
    fill(chips, target[key].map(chip));
    note.textContent = hint();
  }

  function chip(value, index) {
    const remove = () => {
      input.focus();
      change(target[key].toSpliced(index, 1));
    };
    const name = `Remove ${shownValue(value)}`;
    const removable = !draft.readOnly && parse;
    return h(
      "li",
      h("bdi", shownValue(value)),
      removable && button({ symbol: "x", name, kind: "quiet" }, remove),
    );
  }

  function add(texts) {
    input.value = "";
    for (const text of texts.map((each) => each.trim()).filter(Boolean)) {
      // Only the new chip is drawn, so that a click which took the focus from the input still lands.
      target[key] = [...target[key], parse(text)];
      chips.append(chip(target[key].at(-1), target[key].length - 1));
      note.textContent = hint();
      draft.edited();
    }
  }

  function addPasted(event) {
    const pasted = event.clipboardData.getData("text").trim();
    const separator = LINES.test(pasted) ? LINES : COMMAS;
    if (input.readOnly || !separator.test(pasted)) return;
    event.preventDefault();
    input.setRangeText("");
    add([input.value, ...pasted.split(separator).map((text) => text.replace(/[,;]\s*$/, ""))]);
  }

  const addTyped = () => add([input.value]);
  input.addEventListener("paste", addPasted);
  input.addEventListener("blur", addTyped);
  input.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && addTyped());
  show();
  const element = field(label, input, { hint: note, content: h("div.chip-box", chips, input) });
  return { element, refreshHint: () => (note.textContent = hint()) };
}
