// The audit trail, newest first, a page at a time.

import { h } from "../lib/dom.js";
import { exact } from "../lib/format.js";
import { button, segments } from "../ui/controls.js";
import { card, load } from "../ui/surfaces.js";

const PAGE = 10;
// One read goes through a short stretch of a busy trail, and may find nothing of one customer.
const MOST_READS = 30;
const ACTIONS = {
  recall: "Recalled",
  view: "Viewed",
  correct: "Corrected a value",
  close_intent: "Closed a request",
  set_request: "Opened, updated or closed a request",
  add_note: "Added a note",
  reword: "Reworded an item",
  remove: "Removed an item",
  forget_conversation: "Removed a conversation",
  load_contacts: "Loaded contacts",
  list_promises: "Listed promises",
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
  authenticate: "Authenticated a caller",
};
const SCOPES = [
  [false, "Without recalls"],
  [true, "Everything"],
];
const VIA = { key: "API", console: "console", panel: "panel", platform: "webhook" };

export function auditCard(api) {
  const region = h("div");
  const show = (recalls) => load(region, () => auditTable((page) => api.audit({ ...page, recalls })));
  show(false);
  const lead = "Which key did what. A customer shows only as a digest.";
  return card({ title: "Audit trail", lead, aside: segments("Show", SCOPES, false, show) }, region);
}

/** `read` fetches a page. */
export async function auditTable(read, { withCustomer = true } = {}) {
  const body = h("tbody");
  let before;

  async function addPage() {
    const wanted = body.rows.length + PAGE;
    for (let reads = 0; reads < MOST_READS && before !== null && body.rows.length < wanted; reads++) {
      const { entries, next } = await read({ limit: wanted - body.rows.length, before });
      body.append(...entries.map((entry) => row(entry, withCustomer)));
      before = next;
    }
    more.hidden = !before;
    table.hidden = body.rows.length === 0;
    none.hidden = !table.hidden;
    none.textContent = before ? `Nothing since ${exact(before)}.` : "Nothing yet.";
  }

  const titles = ["When", "Action", "Key", withCustomer && "Customer"];
  const headings = titles.map((title) => title && h("th", title));
  const table = h("table", h("thead", h("tr", headings)), body);
  const none = h("p.muted");
  const more = button({ label: "Show earlier", kind: "quiet.small" }, addPage);
  await addPage();
  return h("div.table", table, none, more);
}

function row({ at, action, key, keyName, via, customer, contact, count }, withCustomer) {
  const digest = contact ?? customer;
  return h(
    "tr",
    h("td.muted", exact(at)),
    h("td", ACTIONS[action] ?? action, count > 1 && h("span.muted", ` × ${count.toLocaleString("en")}`)),
    h("td", { title: key }, keyName || key, h("span.muted", ` · ${VIA[via]}`)),
    withCustomer && h("td.muted", digest && h("code", { title: digest }, digest.slice(0, 8))),
  );
}
