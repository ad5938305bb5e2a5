// The embeddable panel: one customer, opened by the token in the address's fragment.

import { panelApi } from "./api.js";
import { customerFile } from "./customer/file.js";
import { currentAddress } from "./lib/address.js";
import { poll } from "./lib/poll.js";
import { closeDialog } from "./ui/dialog.js";
import { empty, load, replace } from "./ui/surfaces.js";

// A clock that runs ahead of the service's must not make the panel ask again and again.
const SHORTEST_WAIT = 5000;
const AGAIN = "Open the customer again from your desktop to get a new one.";

const region = document.getElementById("panel");
const token = takeToken(performance.getEntriesByType("navigation")[0]?.toJSON().type === "reload");
const customer = panelApi(token, end);
const expanded = new Set();
let shown = null;
let expiry;

/**
 * The token moves from the address to the history entry's state, where only a reload finds it again.
 * Back and Forward therefore never bring up an earlier customer.
 */
function takeToken(isReload) {
  const taken = currentAddress().token ?? (isReload ? history.state : null);
  history.replaceState(taken, "", location.pathname + location.search);
  return taken;
}

async function build() {
  const { agent, profile, expiresAt } = await customer.open();
  const wait = Math.max(Date.parse(expiresAt) - Date.now() + 1000, SHORTEST_WAIT);
  clearTimeout(expiry);
  expiry = setTimeout(() => load(region, build), wait); // it empties even if the service is out of reach
  shown = profile.context;
  return customerFile({ profile, parameters: agent.parameters, customer, refresh, expanded });
}

async function refresh() {
  await load(region, build, { keep: true });
  region.querySelector("h2").focus({ preventScroll: true });
}

/** Meanwhile the customer can be forgotten or opt out, the key be revoked, or an extraction finish. */
async function check() {
  if (!shown) return;
  const { status, pending } = await customer.status();
  if (status === "off" && shown.status !== "off") closeDialog();
  const hasChanged = status !== shown.status || pending !== shown.pending;
  if (hasChanged && !document.querySelector("dialog[open]")) await load(region, build, { keep: true });
}

function end(status) {
  shown = null;
  clearTimeout(expiry);
  closeDialog();
  const forgotten = empty("trash", "This customer has been forgotten", "Their file was erased.");
  replace(region, status === 410 ? forgotten : empty("lock", "This link has expired", AGAIN));
}

// A desktop moves on to its next customer by changing only the fragment, which loads nothing by itself.
addEventListener("popstate", () => {
  document.body.replaceChildren();
  takeToken(false);
  location.reload();
});
addEventListener("pagehide", () => end()); // a browser may keep the page as it is, for Back

if (/^[!-~]+$/.test(token ?? "")) load(region, build);
else end();
poll(region, check);
