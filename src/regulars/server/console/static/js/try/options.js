// What a file may leave out. When it can't be read, its own speakers and headings are offered as choices.

import { fill, h } from "../lib/dom.js";
import { field, select } from "../ui/controls.js";

const DATE_ORDERS = [
  ["", "As the file shows"],
  ["dmy", "Day first"],
  ["mdy", "Month first"],
  ["ymd", "Year first"],
];
const UNCHOSEN = "?";
const SIDES = [
  [UNCHOSEN, "Choose…"],
  ["customer", "The customer"],
  ["agent", "An agent"],
  ["ignore", "Someone to leave out"],
  ["text", "Not a speaker"],
];
const COLUMNS = {
  role: "Who spoke is in",
  text: "What was said is in",
  conversation: "The conversation ID is in",
  time: "The time is in",
};

export function readingOptions() {
  const input = (placeholder) => h("input", { placeholder, autocomplete: "off", spellcheck: "false" });
  const speakers = input("Ana=customer, Bot=agent");
  const columns = input("user=Account, phone=From");
  const timezone = input("Europe/Paris");
  const encoding = input("utf-8");
  const dateOrder = select(DATE_ORDERS, "");
  const offered = h("div.fields", { hidden: true });
  const choices = { speakers: new Map(), columns: new Map() };
  const element = h(
    "details.options",
    h("summary", "Reading options"),
    offered,
    h(
      "div.fields",
      field("Other speakers", speakers, { hint: "Who is who" }),
      field("Other columns", columns, { hint: "What a table’s headings hold" }),
      field("Time zone", timezone, { hint: "If times have none" }),
      field("Dates", dateOrder, { hint: "How to read 1/2" }),
      field("Encoding", encoding, { hint: "If it isn’t UTF-8" }),
    ),
  );

  /** What was chosen already stays, since each answer can bring up the next question. */
  function offer({ headings, speakers: labels }) {
    const named = [
      [UNCHOSEN, "The usual column"],
      ...headings.map((each) => [each, each]),
      ["", "No column"],
    ];
    for (const [name, label] of headings.length > 0 ? Object.entries(COLUMNS) : []) {
      choices.columns.set(name, field(label, select(named, chosen(choices.columns)[name] ?? UNCHOSEN)));
    }
    for (const label of labels.filter((each) => !choices.speakers.has(each))) {
      choices.speakers.set(label, field(`“${label}” is`, select(SIDES, UNCHOSEN)));
    }
    show();
    element.open = true;
  }

  function withdraw() {
    choices.speakers.clear();
    choices.columns.clear();
    show();
  }

  function show() {
    fill(offered, ...choices.columns.values(), ...choices.speakers.values());
    offered.hidden = !offered.hasChildNodes();
  }

  const given = (control) => control.value.trim() || undefined;
  const values = () => ({
    speakers: { ...chosen(choices.speakers), ...pairs(speakers.value) },
    columns: { ...chosen(choices.columns), ...pairs(columns.value) },
    timezone: given(timezone),
    dateOrder: given(dateOrder),
    encoding: given(encoding),
  });
  return { element, offer, withdraw, values };
}

function chosen(fields) {
  const entries = [...fields].map(([name, each]) => [name, each.querySelector("select").value]);
  return Object.fromEntries(entries.filter(([, value]) => value !== UNCHOSEN));
}

function pairs(text) {
  const pair = (part) => {
    const [name, ...rest] = part.split("=");
    return [name.trim(), rest.join("=").trim()];
  };
  return Object.fromEntries(
    text
      .split(",")
      .filter((part) => part.trim())
      .map(pair),
  );
}
