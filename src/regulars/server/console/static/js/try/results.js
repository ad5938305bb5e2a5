// What the service made of a transcript: each conversation beside what would be remembered of it.

import { said } from "../customer/evidence.js";
import { h } from "../lib/dom.js";
import { capitalised, shownValue, variableOf } from "../lib/format.js";
import { badge, card, empty, notice } from "../ui/surfaces.js";
import { highlight } from "./highlight.js";

export function results({ conversations, problems, advice, truncated }, agent) {
  const unread = problems.map(({ place, problem }) => h("li", h("code", place), `: ${problem}`));
  return [
    unread.length > 0 && notice(h("ul", unread), { tone: "danger" }),
    advice.map((text) => notice(capitalised(text))),
    truncated && notice(`Only the first ${conversations.length} conversations are shown.`),
    conversations.length + problems.length === 0 && empty("search", "No conversation was found"),
    conversations.map((one) => conversation(one, agent, conversations.length > 1 && one.place)),
  ];
}

function conversation({ messages, extraction, error }, agent, place) {
  const groups = extraction ? groupsOf(extraction, agent) : [];
  const quotes = groups.flatMap(({ findings }) => findings.map(({ quote }) => quote));
  const { texts, marks } = highlight(messages, quotes);
  const turns = messages.map(({ role }, index) =>
    h(`li.by-${role}`, h("span.label", capitalised(role)), h("p.said", { dir: "auto" }, texts[index])),
  );
  const group = ({ title, findings }) => {
    const rows = findings.map((one) => h("li", finding(one, marks.get(one.quote))));
    return h("div", h("h3.label", title), rows.length > 0 ? h("ul", rows) : h("p.muted", "Nothing"));
  };
  return h(
    "div.columns",
    card(
      { title: "Transcript", lead: place || "With secrets removed, and quotes marked." },
      h("ol.talk", turns),
    ),
    card(
      { title: "Would be remembered", lead: "If the customer is identified.", kind: "findings" },
      error ? notice(capitalised(error), { tone: "danger" }) : h("div.rows", groups.map(group)),
    ),
  );
}

function groupsOf({ name, requests, summary, notes, parameters }, agent) {
  const asked = (open) =>
    requests
      .filter((request) => request.open === open)
      .map(({ text, quote }) => ({ value: capitalised(text), quote, open }));
  const optional = (title, findings) => (findings.length > 0 ? [{ title, findings }] : []);
  return [
    { title: "Name", findings: name ? [name] : [] },
    { title: "Open requests", findings: asked(true) },
    ...optional("Settled, so only in the summary", asked(false)),
    ...agent.parameters.map(({ name }) => ({ title: name, findings: parameters[variableOf(name)] ?? [] })),
    ...optional(
      "References and preferences",
      notes.map((note) => ({ ...note, value: capitalised(note.value) })),
    ),
    { title: "Summary", findings: summary ? [{ value: summary, quote: "" }] : [] },
  ];
}

/** Pointing at a finding, or reaching it by keyboard, picks out its quote. A click scrolls there. */
function finding({ value, open }, marks) {
  if (marks.length === 0) return said("p", shownValue(value));
  const pick = (picked) => () => marks.forEach((mark) => mark.classList.toggle("picked", picked));
  const listeners = {
    onpointerenter: pick(true),
    onfocus: pick(true),
    onpointerleave: pick(false),
    onblur: pick(false),
  };
  const onclick = () => marks[0].scrollIntoView({ block: "center" });
  return h(
    "button.finding",
    {
      type: "button",
      "aria-description": marks.map((mark) => mark.textContent).join(""),
      onclick,
      ...listeners,
    },
    said("span.value", shownValue(value)),
    open !== undefined && badge(open ? "Open" : "Settled", open ? "warning" : "good"),
  );
}
