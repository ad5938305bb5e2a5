// The cards of a customer's file. `file.change` runs a correction and then reloads the file.

import { fill, h } from "../lib/dom.js";
import { capitalised, day, initial, shownValue, variableOf } from "../lib/format.js";
import { button } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { badge, card } from "../ui/surfaces.js";
import { closeIntent, correctName, correctParameter } from "./changes.js";
import { channelName, evidence, said } from "./evidence.js";

const FIRST_ITEMS = 4;

export function identityCard(file, actions) {
  const [named] = file.itemsOf("customerName");
  const rename = file.change(correctName, named?.value);
  return h(
    "section.card",
    { "aria-label": "Customer" },
    h(
      "div.identity",
      h("div.avatar", { "aria-hidden": "true" }, (named && initial(named.value)) ?? icon("person")),
      h(
        "div.who",
        h(
          "div.name",
          h("h2.said", { tabindex: -1 }, named ? h("bdi", named.value) : h("span.muted", "Name not known")),
          button({ symbol: "edit", name: "Correct the name", kind: "quiet.small" }, rename),
        ),
        named && evidence(named),
      ),
      actions && h("div.cluster", actions),
    ),
    channels(file.profile),
  );
}

function channels({ contactId, channels }) {
  const entry = (symbol, label, id, ...more) =>
    h("li", icon(symbol), h("span.muted", label), said("span", id), more);
  const entries = channels.map(({ channel, user, shared }) =>
    entry(
      channel === "voice" ? "phone" : "chat",
      channelName(channel),
      user,
      shared && badge("Shared", "warning"),
    ),
  );
  if (contactId) entries.unshift(entry("contact", "Contact", contactId));
  return entries.length > 0 && h("ul.channels.cluster", { "aria-label": "Linked channels" }, entries);
}

export function intentsCard(file) {
  const intents = file.itemsOf("pastOpenIntentList");
  const row = (intent) => {
    const options = { label: "Close", symbol: "check", name: `Close: ${intent.value}`, kind: "small" };
    const request = file.profile.context.pastOpenIntentList.find(({ id }) => id === intent.id);
    const close = button(options, file.change(closeIntent, intent));
    return item(intent, capitalised(intent.value), close, progress(request));
  };
  const aside = intents.length > 0 && badge(`${intents.length} open`, "warning");
  return card({ title: "Open requests", aside }, list(intents.map(row), "Nothing is open."));
}

/** What was promised and for when, and what a caller has said of it that nobody has confirmed. */
function progress({ reference, promise, due, overdue, unconfirmed }) {
  const lines = [
    (reference || due) &&
      h(
        "p.cluster",
        due && badge(`${overdue ? "Overdue, was due" : "Due"} ${day(due)}`, overdue ? "danger" : ""),
        reference && h("span.said", "Reference ", h("bdi", reference)),
      ),
    promise && h("p.said", "Promised: “", h("bdi", promise), "”"),
    ...unconfirmed.map(({ quote, date }) =>
      h("p.said", `Unconfirmed, from a call on ${day(date)}: “`, h("bdi", quote), "”"),
    ),
  ].filter(Boolean);
  return lines.length > 0 && h("div.progress.small.stack.tight", lines);
}

export function parametersCard(file) {
  const rows = file.parameters.map((parameter) => parameterRow(file, parameter));
  return rows.length > 0 && card({ title: "Details" }, h("div.rows", rows));
}

function parameterRow(file, parameter) {
  const held = file.itemsOf(variableOf(parameter.name)).toReversed();
  const appends = parameter.mode === "append";
  const edit = (symbol, name, value) =>
    button({ symbol, name, kind: "quiet.small" }, file.change(correctParameter, parameter, value));
  const row = (entry) => {
    const name = `Correct ${parameter.name}: ${shownValue(entry.value)}`;
    return item(entry, shownValue(entry.value), edit("edit", name, entry.value));
  };
  const add =
    (appends || held.length === 0) && edit("plus", `${appends ? "Add to" : "Set"} ${parameter.name}`);
  return h(
    "div",
    h("div.item", h("h3.label", parameter.name), add),
    list(held.map(row), appends ? "None" : "Not known", "stack.tight"),
  );
}

// One variable holds both summaries and notes, such as an order number.

export function summariesCard(file) {
  const summaries = file.itemsOf("pastConversationSummary").filter(({ kind }) => kind === "summary");
  const rows = summaries.map((summary) => h("li", said("p", summary.value), evidence(summary)));
  return card({ title: "Recent conversations", kind: "past" }, list(rows, "None is remembered."));
}

export function notesCard(file) {
  const notes = file.itemsOf("pastConversationSummary").filter(({ kind }) => kind === "note");
  const rows = notes.map((note) => item(note, capitalised(note.value)));
  return rows.length > 0 && card({ title: "References and preferences", kind: "past" }, list(rows));
}

function item(held, text, action, details) {
  return h("li.item", said("p.value", text), action, details, evidence(held));
}

/** A long list shows its start, so that the whole file still fits one glance. */
function list(rows, whenEmpty, kind = "rows") {
  if (rows.length === 0) return h("p.muted", whenEmpty);
  if (rows.length <= FIRST_ITEMS + 1) return h(`ul.${kind}`, rows);
  const showAll = button({ label: `Show all ${rows.length}`, kind: "quiet.small" }, () => {
    fill(shown, rows);
    rows[FIRST_ITEMS].querySelector("button, summary").focus();
  });
  const shown = h(`ul.${kind}`, rows.slice(0, FIRST_ITEMS), h("li", showAll));
  return shown;
}
