// The audit trail, newest first, a page at a time.

import { h } from "../lib/dom.js";
import { exact } from "../lib/format.js";
import { button } from "../ui/controls.js";
import { card } from "../ui/surfaces.js";

const PAGE = 10;
const ACTIONS = {
  recall: "Recalled",
  view: "Viewed",
  correct: "Corrected a value",
  close_intent: "Closed a request",
  link: "Linked a channel",
  unlink: "Unlinked a channel",
  opt_out: "Opted out",
  opt_in: "Opted in",
  export: "Exported",
  forget: "Forgot",
  panel: "Made a panel link",
  switch_on: "Turned memory on",
  switch_off: "Turned memory off",
  define: "Saved the agent",
  delete: "Deleted the agent",
  retry: "Retried an extraction",
};
const VIA = { key: "API", console: "console", panel: "panel" };

export async function auditCard(api) {
  const body = h("tbody");
  let next;

  async function addPage() {
    const page = await api.audit(PAGE, next);
    body.append(...page.entries.map(row));
    next = page.next;
    more.hidden = !next;
  }

  const more = button({ label: "Show earlier", kind: "quiet.small" }, addPage);
  await addPage();
  const head = h(
    "thead",
    h(
      "tr",
      ["When", "Action", "Key", "Customer"].map((title) => h("th", title)),
    ),
  );
  const table = h(
    "div.table",
    { tabindex: 0, role: "group", "aria-label": "Entries" },
    h("table", head, body),
  );
  const lead = "Which key did what. A customer shows only as a digest.";
  return card(
    { title: "Audit trail", lead },
    body.rows.length > 0 ? [table, more] : h("p.muted", "Nothing yet."),
  );
}

function row({ at, action, key, keyName, via, customer, contact, count }) {
  const digest = contact ?? customer;
  return h(
    "tr",
    h("td.muted", exact(at)),
    h("td", ACTIONS[action] ?? action, count > 1 && h("span.muted", ` × ${count}`)),
    h("td", { title: key }, keyName || key, h("span.muted", ` · ${VIA[via]}`)),
    h("td.muted", digest && h("code", { title: digest }, digest.slice(0, 8))),
  );
}
