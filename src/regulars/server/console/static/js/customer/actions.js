// What only the desk can do with a customer: hand over, export, opt out, forget and see who has looked.
// Each names whom it will act on, and then whom the service says that it did.

import { download, h } from "../lib/dom.js";
import { relative } from "../lib/format.js";
import { ROOT, toJson } from "../lib/http.js";
import { auditTable } from "../overview/audit.js";
import { button, copyField } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { toast } from "../ui/surfaces.js";
import { identitiesOf, whom } from "./whom.js";

/** `who` is the identity that was searched for. */
export function deskActions({ customer, who, profile, role, refresh }) {
  const released = profile.context.status !== "off";
  const memoryIsOn = released || profile.optedOut;
  const mayHold = profile.held || !released;
  const subject = { customer, about: whom(profile, who), refresh };
  const action = (label, symbol, run, tone = "") =>
    button({ label, symbol, kind: `small.${tone}` }, () => run(subject));
  return [
    released && profile.held && action("Panel link", "panel", showPanelLink),
    memoryIsOn && role === "admin" && action("Access log", "clock", showAccessLog),
    mayHold && (memoryIsOn || role === "admin") && action("Export", "download", saveExport),
    released && action("Opt out", "power", optOut),
    profile.optedOut && action("Opt in", "power", optIn),
    mayHold && action("Forget", "trash", forget, "danger"),
  ];
}

async function showPanelLink({ customer, about }) {
  const { token, expiresAt } = await customer.panelLink();
  const url = new URL(`console/panel#token=${token}`, ROOT).href;
  const beside = h("a.button", { href: url, target: "_blank", rel: "noreferrer" }, "Open");
  const hint = `Anyone who has it can see and correct this one customer. It expires ${relative(expiresAt)}.`;
  await ask({
    title: "Link to this customer’s panel",
    about,
    content: copyField("Link", url, { hint, beside }),
  });
}

async function showAccessLog({ customer, about }) {
  const read = (page) => customer.audit({ ...page, recalls: false });
  const table = await auditTable(read, { withCustomer: false });
  const lead = h("p.muted", "Who has seen or changed this file. Applications’ recalls are left out.");
  await ask({ title: "Access log", about, content: [lead, table], long: true });
}

async function saveExport({ customer }) {
  const everything = await customer.export();
  const ids = identitiesOf(everything);
  if (everything.held || everything.optedOut) {
    download("customer-export.json", toJson(everything, 2), "application/json");
    toast(`Exported ${ids}`);
  } else toast(`Nothing is held on ${ids}, so there is nothing to export.`, "warning");
}

/** Ask `question`, then `send`, and `report` the receipt that the service answers with. */
async function act({ about, refresh }, question, send, report) {
  let receipt;
  async function action() {
    receipt = await send();
  }
  if (!(await ask({ ...question, about, action }))) return;
  await refresh();
  report(identitiesOf(receipt), receipt.held);
}

function optOut(subject) {
  const question = {
    title: "Opt this customer out of memory?",
    content: h(
      "p",
      "Nothing will be remembered or recalled for them, on any linked channel, until they opt in.",
    ),
    confirm: "Opt out",
  };
  return act(subject, question, subject.customer.optOut, (ids, held) =>
    held ? toast(`Opted out ${ids}`) : toast(`Opted out ${ids}. Nothing was held on them.`, "warning"),
  );
}

function optIn(subject) {
  const question = {
    title: "Opt this customer back in?",
    content: h(
      "p",
      "Do this only at their request. Conversations that start from now on will be remembered.",
    ),
    confirm: "Opt in",
  };
  return act(subject, question, subject.customer.optIn, (ids) => toast(`Opted in ${ids}`));
}

function forget(subject) {
  const question = {
    title: "Forget this customer?",
    content: h(
      "p",
      "This erases their memory, links, waiting transcripts and user state on every linked channel. ",
      h("strong", "It can’t be undone."),
    ),
    confirm: "Forget customer",
    danger: true,
  };
  return act(subject, question, subject.customer.forget, (ids, held) =>
    held ? toast(`Forgot ${ids}`) : toast(`Nothing was held on ${ids}. Check the ID.`, "warning"),
  );
}
