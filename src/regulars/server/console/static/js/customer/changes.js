// What a human agent can set right. Each asks first, and resolves to whether anything changed.

import { h } from "../lib/dom.js";
import { shownValue } from "../lib/format.js";
import { field, select } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { said } from "./evidence.js";

const OUTRANKS = "This outranks every conversation that has started so far.";

export function correctName(customer, name) {
  const input = h("input", { value: name, dir: "auto", autocomplete: "off" });
  return ask({
    title: "Correct the name",
    content: field("Name", input, { hint: "As the customer spells it. Leave it empty to clear it." }),
    confirm: "Save",
    action: () => customer.correct({ variable: "customerName", value: input.value.trim() || null }),
  });
}

/** `held` is the value to set right. Without it, the parameter gains a value. */
export function correctParameter(customer, parameter, held) {
  const appends = parameter.mode === "append";
  const replacing = appends ? held : undefined;
  const choices = parameter.values.map((value, index) => [index, shownValue(value)]);
  if (held !== undefined) choices.push(["none", appends ? "None (remove it)" : "None (clear it)"]);
  const choice = select(choices, parameter.values.indexOf(held));
  const hint =
    replacing === undefined ? OUTRANKS : `This takes the place of every “${shownValue(held)}” entry.`;
  return ask({
    title: `${held !== undefined ? "Correct" : appends ? "Add to" : "Set"} ${parameter.name}`,
    content: field("Value", choice, { hint }),
    confirm: "Save",
    action: () =>
      customer.correct({
        variable: parameter.name,
        value: parameter.values[choice.value] ?? null,
        replacing,
      }),
  });
}

export function closeIntent(customer, intent) {
  return ask({
    title: "Close this request?",
    content: [
      said("p.value", intent.value),
      h("p.muted", "No agent will bring it up again, on any channel."),
    ],
    confirm: "Close request",
    action: () => customer.closeIntent(intent.id),
  });
}
