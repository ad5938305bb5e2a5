// What a file may leave out. These are the reading options of `regulars extract`.

import { h } from "../lib/dom.js";
import { field, select } from "../ui/controls.js";

const DATE_ORDERS = [
  ["", "As the file shows"],
  ["dmy", "Day first"],
  ["mdy", "Month first"],
];

export function readingOptions() {
  const input = (placeholder) => h("input", { placeholder, autocomplete: "off", spellcheck: "false" });
  const speakers = input("Ana=customer, Bot=agent");
  const columns = input("text=Body, role=From");
  const timezone = input("Europe/Paris");
  const encoding = input("utf-8");
  const dateOrder = select(DATE_ORDERS, "");
  const fields = h(
    "div.fields",
    field("Speakers", speakers, { hint: "Who is who (--speaker)" }),
    field("Columns", columns, { hint: "A table’s headings (--column)" }),
    field("Time zone", timezone, { hint: "If times have none (--timezone)" }),
    field("Dates", dateOrder, { hint: "How to read 1/2 (--date-order)" }),
    field("Encoding", encoding, { hint: "If it isn’t UTF-8 (--encoding)" }),
  );
  const given = (control) => control.value.trim() || undefined;
  return {
    element: h("details.options", h("summary", "Reading options"), fields),
    values: () => ({
      speakers: pairs(speakers.value),
      columns: pairs(columns.value),
      timezone: given(timezone),
      dateOrder: given(dateOrder),
      encoding: given(encoding),
    }),
  };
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
