// What the service made of a transcript: each conversation beside what would be remembered of it.

import { said } from "../customer/evidence.js";
import { progress } from "../customer/sections.js";
import { h } from "../lib/dom.js";
import { capitalised, shownValue, variableOf } from "../lib/format.js";
import { badge, card, empty, notice } from "../ui/surfaces.js";
import { highlight } from "./highlight.js";
import { inPageWords } from "./problems.js";

/** `trials` are of one transcript: by the agent's own extractor, and by any that it is compared with. */
export function results(trials, agent) {
  const [{ conversations, problems, truncated }] = trials;
  const unread = problems.map(({ place, problem }) => h("li", h("code", place), `: ${inPageWords(problem)}`));
  const shown = ({ messages, place }, index) => {
    const readings = trials.map(({ title, conversations: all }) => ({ ...all[index], by: title }));
    return conversation(messages, readings, agent, conversations.length > 1 && place);
  };
  return [
    unread.length > 0 && notice(h("ul", unread), { tone: "danger" }),
    conversations.length > 0 &&
      trials.flatMap(({ advice }) => advice.map((text) => notice(capitalised(text)))),
    truncated && notice(`Only the first ${conversations.length} conversations are shown.`),
    conversations.length + problems.length === 0 && empty("search", "No conversation was found"),
    conversations.map(shown),
  ];
}

function conversation(messages, readings, agent, place) {
  const groups = readings.map(({ extraction }) => (extraction ? groupsOf(extraction, agent) : []));
  const quotes = groups.flat().flatMap(({ findings }) => findings.map(({ quote }) => quote));
  const { texts, marks } = highlight(messages, quotes);
  const turns = messages.map(({ role, name, ok }, index) => {
    const text = role === "tool" ? `${name} ${ok ? "succeeded" : "failed"}` : texts[index];
    return h(`li.by-${role}`, h("span.label", capitalised(role)), h("p.said", { dir: "auto" }, text));
  });
  const group = ({ title, findings }) => {
    const rows = findings.map((one) => h("li", finding(one, marks.get(one.quote)), progress(one)));
    return h("div", h("h3.label", title), rows.length > 0 ? h("ul", rows) : h("p.muted", "Nothing"));
  };
  const findingsCard = ({ error, by }, index) =>
    card(
      {
        title: readings.length > 1 ? `With ${by}` : "Would be remembered",
        lead: index === 0 ? "If the customer is identified." : "If this agent used it.",
        kind: "findings",
      },
      error ? notice(capitalised(error), { tone: "danger" }) : h("div.rows", groups[index].map(group)),
    );
  const lead = place || "With secrets removed, and quotes marked.";
  const transcript = card({ title: "Transcript", lead }, h("ol.talk", turns));
  return h(
    readings.length > 1 ? "div.columns.compared" : "div.columns",
    transcript,
    readings.map(findingsCard),
  );
}

function groupsOf({ name, requests, summary, notes, parameters }, agent) {
  const asked = (open) =>
    requests
      .filter((request) => request.open === open)
      .map((request) => ({ ...request, value: capitalised(request.text) }));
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
  const pick = (picked) => () => {
    for (const mark of marks) mark.classList.toggle("picked", picked);
  };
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
