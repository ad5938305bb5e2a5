// Buttons and labelled fields.

import { h, uniqueId } from "../lib/dom.js";
import { icon } from "./icons.js";
import { toast } from "./surfaces.js";

/**
 * A button that is busy while `action` runs, and reports its failure.
 * `name` is for screen readers, where the label alone does not say what the button acts on.
 * @param {{ label?: string, symbol?: string, name?: string, kind?: string, disabled?: boolean }} options
 * @param {() => unknown} action
 */
export function button({ label, symbol, name, kind = "", disabled }, action) {
  const attributes = { type: "button", "aria-label": name, title: !label && name, disabled };
  const element = h(`button.button.${kind}`, attributes, symbol && icon(symbol), label);
  element.addEventListener("click", (event) => {
    // The second half of a double click lands on whatever has taken the first button's place.
    if (event.detail < 2) whileBusy(element, action, (error) => toast(error.message, "danger"));
  });
  return element;
}

/** Run `action` unless it is running already. The button is not disabled, as that would drop the focus. */
export async function whileBusy(element, action, onError) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  try {
    await action();
  } catch (error) {
    onError(error);
  } finally {
    element.ariaBusy = null;
  }
}

/**
 * A control with its label, a hint, and a place for `showProblem`. `content` is what wraps the control.
 * @param {string} label
 * @param {HTMLElement} control
 * @param {{ hint?: string | Node | (string | Node)[], content?: Node }} [options]
 */
export function field(label, control, { hint = "", content = control } = {}) {
  control.id ||= uniqueId();
  const notes = h("div", { id: uniqueId() }, h("p.problem", { "aria-live": "polite" }), h("p.hint", hint));
  control.setAttribute("aria-describedby", notes.id);
  return h("div.field", h("label", { for: control.id }, label), content, notes);
}

export function showProblem(control, text) {
  control.ariaInvalid = text ? "true" : null;
  const place = control.closest(".field").querySelector(".problem");
  if (place.textContent !== text) place.textContent = text;
}

/** `choices` are pairs of a value and its label. */
export function select(choices, chosen, attributes = {}) {
  const option = ([value, label]) => h("option", { value: String(value), selected: value === chosen }, label);
  return h("select", attributes, choices.map(option));
}

/** Text that is there to be copied. Browsers offer the clipboard only over HTTPS and on loopback. */
export function copyField(label, value, { hint = "", beside = null } = {}) {
  const input = h("input", { value, readonly: true, onfocus: () => input.select() });
  const copy = button({ label: "Copy" }, async () => {
    await navigator.clipboard.writeText(value);
    copy.textContent = "Copied";
  });
  return field(label, input, { hint, content: h("div.joined", input, navigator.clipboard && copy, beside) });
}

/** A short choice, shown in full. */
export function segments(label, choices, chosen, onChoose) {
  const name = uniqueId();
  const radio = ([value, text]) =>
    h(
      "label",
      h("input", { type: "radio", name, checked: value === chosen, onchange: () => onChoose(value) }),
      text,
    );
  return h("div.segments", { role: "radiogroup", "aria-label": label }, choices.map(radio));
}
