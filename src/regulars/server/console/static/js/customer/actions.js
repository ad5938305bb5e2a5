// What only the desk can do with a customer: hand over, export, opt out, forget and see who has looked.

import { download, h } from "../lib/dom.js";
import { relative } from "../lib/format.js";
import { ROOT, toJson } from "../lib/http.js";
import { auditTable } from "../overview/audit.js";
import { button, field } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { toast } from "../ui/surfaces.js";

export function deskActions({ customer, profile, role, refresh }) {
  const released = profile.context.status !== "off";
  const memoryIsOn = released || profile.optedOut;
  const after = (question, done) => async () => {
    if (!(await question(customer))) return;
    await refresh();
    toast(done);
  };
  const action = (label, symbol, run, tone = "") => button({ label, symbol, kind: `small.${tone}` }, run);
  return [
    released && action("Panel link", "panel", () => showPanelLink(customer)),
    memoryIsOn && role === "admin" && action("Access log", "clock", () => showAccessLog(customer)),
    (memoryIsOn || role === "admin") && action("Export", "download", () => saveExport(customer)),
    released && action("Opt out", "power", after(optOut, "Opted out")),
    profile.optedOut && action("Opt in", "power", after(optIn, "Opted in")),
    action("Forget", "trash", after(forget, "The customer was forgotten"), "danger"),
  ];
}

async function showPanelLink(customer) {
  const { token, expiresAt } = await customer.panelLink();
  const url = new URL(`console/panel#token=${token}`, ROOT).href;
  const input = h("input", { value: url, readonly: true, onfocus: () => input.select() });
  const copy = button({ label: "Copy" }, async () => {
    await navigator.clipboard.writeText(url);
    copy.textContent = "Copied";
  });
  const open = h("a.button", { href: url, target: "_blank", rel: "noreferrer" }, "Open");
  const hint = `Anyone who has it can see and correct this one customer. It expires ${relative(expiresAt)}.`;
  // Browsers offer the clipboard only over HTTPS and on loopback.
  const content = h("div.joined", input, navigator.clipboard && copy, open);
  await ask({ title: "Link to this customer’s panel", content: field("Link", input, { hint, content }) });
}

async function showAccessLog(customer) {
  const read = (page) => customer.audit({ ...page, recalls: false });
  const table = await auditTable(read, { withCustomer: false });
  const lead = h("p.muted", "Who has seen or changed this file. Applications’ recalls are left out.");
  await ask({ title: "Access log", content: [lead, table], long: true });
}

async function saveExport(customer) {
  download("customer-export.json", toJson(await customer.export(), 2), "application/json");
}

function optOut(customer) {
  return ask({
    title: "Opt this customer out of memory?",
    content: h(
      "p",
      "Nothing will be remembered or recalled for them, on any linked channel, until they opt in.",
    ),
    confirm: "Opt out",
    action: customer.optOut,
  });
}

function optIn(customer) {
  return ask({
    title: "Opt this customer back in?",
    content: h(
      "p",
      "Do this only at their request. Conversations that start from now on will be remembered.",
    ),
    confirm: "Opt in",
    action: customer.optIn,
  });
}

function forget(customer) {
  return ask({
    title: "Forget this customer?",
    content: h(
      "p",
      "This erases their memory, links, waiting transcripts and user state on every linked channel. ",
      h("strong", "It can’t be undone."),
    ),
    confirm: "Forget customer",
    danger: true,
    action: customer.forget,
  });
}
