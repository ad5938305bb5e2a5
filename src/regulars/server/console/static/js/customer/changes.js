// What a human agent can set right. Each asks first, and resolves to whether anything changed.
// `customer` makes the change, and `about` names them.

import { h } from "../lib/dom.js";
import { shownValue } from "../lib/format.js";
import { field, select } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { bullets } from "../ui/surfaces.js";
import { channelName, said } from "./evidence.js";

const OUTRANKS = "This outranks every conversation that has started so far.";
const NOUNS = { request: "request", summary: "summary", note: "reference or preference" };

/** Ask for a value, and `save` it unless it is the one that is held already. */
async function edit({ title, about, content, held, read, save }) {
  const action = () => read() !== held && save(read());
  return (await ask({ title, about, content, confirm: "Save", action })) && read() !== held;
}

export function correctName({ customer, about }, name) {
  const input = h("input", { value: name, dir: "auto", autocomplete: "off" });
  return edit({
    title: "Correct the name",
    about,
    content: field("Name", input, { hint: "As the customer spells it. Leave it empty to clear it." }),
    held: name ?? null,
    read: () => input.value.trim() || null,
    save: (value) => customer.correct({ variable: "customerName", value }),
  });
}

/** `entry` is the one value to set right. Without it, the parameter gains a value. */
export function correctParameter({ customer, about }, parameter, entry) {
  const appends = parameter.mode === "append";
  const choices = parameter.values.map((value, index) => [index, shownValue(value)]);
  if (entry) choices.push(["none", appends ? "None (remove it)" : "None (clear it)"]);
  const choice = select(choices, parameter.values.indexOf(entry?.value));
  const hint = entry && appends ? "Only this one entry changes, and it keeps its date." : OUTRANKS;

  function save(value) {
    if (!entry) return customer.correct({ variable: parameter.name, value });
    return value === null ? customer.remove(entry.id) : customer.reword(entry.id, value);
  }

  return edit({
    title: `${entry ? "Correct" : appends ? "Add to" : "Set"} ${parameter.name}`,
    about,
    content: field("Value", choice, { hint }),
    held: entry?.value,
    read: () => parameter.values[choice.value] ?? null,
    save,
  });
}

export function reword({ customer, about }, item) {
  const input = h("textarea", { required: true, dir: "auto" }, item.value);
  return edit({
    title: `Reword this ${NOUNS[item.kind]}`,
    about,
    content: field("Wording", input, { hint: "Agents are told this in place of the old words." }),
    held: item.value,
    read: () => input.value.trim(),
    save: (value) => customer.reword(item.id, value),
  });
}

export function addNote({ customer, about }) {
  const input = h("textarea", { required: true, dir: "auto" });
  const hint = "Such as an order number, or how they like to be reached.";
  return ask({
    title: `Add a ${NOUNS.note}`,
    about,
    content: field("Wording", input, { hint }),
    confirm: "Add",
    action: () => customer.addNote(input.value),
  });
}

export function remove({ customer, about }, item) {
  const settled = item.kind === "request" && " If it was dealt with, close it instead.";
  return ask({
    title: `Remove this ${NOUNS[item.kind]}?`,
    about,
    content: [said("p.value", item.value), h("p.muted", "It is erased, and does not come back.", settled)],
    confirm: "Remove",
    danger: true,
    action: () => customer.remove(item.id),
  });
}

export function closeRequest({ customer, about }, request) {
  return ask({
    title: "Close this request?",
    about,
    content: [
      said("p.value", request.value),
      h("p.muted", "No agent will bring it up again, on any channel."),
    ],
    confirm: "Close request",
    action: () => customer.closeRequest(request.id),
  });
}

export function forgetConversation({ customer, about, profile }, conversation) {
  const items = profile.context.evidence.filter((item) => item.conversation === conversation);
  return ask({
    title: "Remove all that this conversation left?",
    about,
    content: [
      bullets(items.map(({ value }) => shownValue(value))),
      h("p.muted", "What other conversations said stays. This can’t be undone."),
    ],
    confirm: "Remove all",
    danger: true,
    action: () => customer.forgetConversation(conversation),
  });
}

export function unlink({ customer, about, profile }, { channel, user }) {
  const name = said("strong", `${channelName(channel)} ${user}`);
  return ask({
    title: "Unlink this channel?",
    about,
    content: h("p", name, " stops leading to this contact, and what came through it leaves their file."),
    confirm: "Unlink",
    danger: true,
    action: () => customer.unlink(channel, user, profile.contactId),
  });
}
