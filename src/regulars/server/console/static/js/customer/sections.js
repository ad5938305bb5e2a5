// The cards of a customer's file. `file.change` makes a button that runs a correction.

import { fill, h } from "../lib/dom.js";
import { capitalised, day, initial, shownValue, variableOf } from "../lib/format.js";
import { button } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { badge, card } from "../ui/surfaces.js";
import * as changes from "./changes.js";
import { channelName, evidence, said } from "./evidence.js";

const FIRST_ITEMS = 4;

export function identityCard(file, actions) {
  const [named] = file.itemsOf("name");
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
          file.change({ symbol: "edit", name: "Correct the name" }, changes.correctName, named?.value),
        ),
        named && origin(file, named),
      ),
      actions && h("div.cluster", actions),
    ),
    channelList(file.profile, (channel) => {
      const { contactId, context } = file.profile;
      const mayUnlink = contactId && (context.withheld === 0 || channel.channel === "voice");
      const name = `Unlink ${channel.user}`;
      return mayUnlink && file.change({ symbol: "x", name }, changes.unlink, channel);
    }),
  );
}

/** `actionFor` may give each channel a button. */
export function channelList({ contactId, channels }, actionFor) {
  const entry = (symbol, label, id, ...more) =>
    h("li", icon(symbol), h("span.muted", label), said("span", id), more);
  const entries = channels.map(({ channel, user, shared }) =>
    entry(
      channel === "voice" ? "phone" : "chat",
      channelName(channel),
      user,
      shared && badge("Shared", "warning"),
      actionFor?.({ channel, user }),
    ),
  );
  if (contactId) entries.unshift(entry("contact", "Contact", contactId));
  return entries.length > 0 && h("ul.channels.cluster", { "aria-label": "Linked channels" }, entries);
}

export function requestsCard(file) {
  const requests = file.itemsOf("request");
  const row = (held) => {
    const options = { label: "Close", symbol: "check", name: `Close: ${held.value}`, kind: "small" };
    const request = file.profile.context.pastOpenIntentList.find(({ id }) => id === held.id);
    const actions = [file.change(options, changes.closeRequest, held), mendButtons(file, held)];
    return item(file, held, said("p.value", capitalised(held.value)), actions, progress(request));
  };
  const aside = requests.length > 0 && badge(`${requests.length} open`, "warning");
  const rows = list(file, "requests", requests.map(row), unlessWithheld(file, "Nothing is open."));
  return card({ title: "Open requests", aside }, rows);
}

/** What was promised and for when, and what a caller has said of it that nobody has confirmed. */
export function progress({ reference, promise, due, overdue, unconfirmed = [] }) {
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
  const variable = variableOf(parameter.name);
  const held = file.itemsOf("value").filter((entry) => entry.variable === variable);
  const appends = parameter.mode === "append";
  const edit = (symbol, name, entry) =>
    file.change({ symbol, name }, changes.correctParameter, parameter, entry);
  const row = (entry) => {
    const text = shownValue(entry.value);
    return item(
      file,
      entry,
      said("p.value", text),
      edit("edit", `Correct ${parameter.name}: ${text}`, entry),
    );
  };
  const add =
    (appends || held.length === 0) && edit("plus", `${appends ? "Add to" : "Set"} ${parameter.name}`);
  return h(
    "div",
    h("div.item", h("h3.label", parameter.name), h("div.actions", add)),
    list(file, `/${variable}`, held.toReversed().map(row), appends ? "None" : "Not known", "stack.tight"),
  );
}

export function summariesCard(file) {
  const row = (summary) => item(file, summary, said("p", summary.value), mendButtons(file, summary));
  const none = unlessWithheld(file, "None is remembered.");
  const rows = list(file, "summaries", file.itemsOf("summary").map(row), none);
  return card({ title: "Recent conversations", kind: "past" }, rows);
}

export function notesCard(file) {
  const row = (note) => item(file, note, said("p.value", capitalised(note.value)), mendButtons(file, note));
  const aside = file.change({ symbol: "plus", name: "Add a reference or preference" }, changes.addNote);
  const rows = list(file, "notes", file.itemsOf("note").map(row), unlessWithheld(file, "None"));
  return card({ title: "References and preferences", aside, kind: "past" }, rows);
}

function unlessWithheld(file, text) {
  return file.profile.context.withheld > 0 ? "None that can be shown." : text;
}

function mendButtons(file, held) {
  return [
    file.change({ symbol: "edit", name: `Reword: ${held.value}` }, changes.reword, held),
    file.change({ symbol: "trash", name: `Remove: ${held.value}` }, changes.remove, held),
  ];
}

function item(file, held, text, actions, details) {
  return h("li.item", text, h("div.actions", actions), details, origin(file, held));
}

function origin(file, held) {
  const options = { label: "Remove all from this conversation", kind: "small.danger" };
  const mayRemove = held.channel && held.conversation; // neither a correction's, nor withheld
  return evidence(held, mayRemove && file.change(options, changes.forgetConversation, held.conversation));
}

/** A long list shows its start, so that the whole file still fits one glance. */
function list({ expanded }, name, rows, whenEmpty, kind = "rows") {
  if (rows.length === 0) return h("p.muted", whenEmpty);
  const shown = h(`ul.${kind}`, { "data-list": name });
  if (rows.length <= FIRST_ITEMS + 1 || expanded.has(name)) return fill(shown, rows);
  const showAll = button({ label: `Show all ${rows.length}`, kind: "quiet.small" }, () => {
    expanded.add(name);
    fill(shown, rows);
    rows[FIRST_ITEMS].querySelector("button").focus();
  });
  return fill(shown, rows.slice(0, FIRST_ITEMS), h("li", showAll));
}
