// The embeddable panel: one customer, opened by the token in the address's fragment.

import { panelApi } from "./api.js";
import { customerFile } from "./customer/file.js";
import { currentAddress } from "./lib/address.js";
import { empty, load } from "./ui/surfaces.js";

// A clock that runs ahead of the service's must not make the panel ask again and again.
const SHORTEST_WAIT = 5000;

const region = document.getElementById("panel");
const { token } = currentAddress();
const customer = panelApi(token);
let expiry;

async function build() {
  if (!/^[!-~]+$/.test(token ?? "")) return expired();
  try {
    const { agent, profile, expiresAt } = await customer.open();
    clearTimeout(expiry);
    expiry = setTimeout(
      () => load(region, build),
      Math.max(new Date(expiresAt) - Date.now() + 1000, SHORTEST_WAIT),
    );
    return customerFile({ profile, parameters: agent.parameters, customer, refresh });
  } catch (error) {
    if (error.status === 401 || error.status === 403) return expired();
    throw error;
  }
}

async function refresh() {
  await load(region, build, { keep: true });
  region.querySelector("h2").focus({ preventScroll: true });
}

function expired() {
  document.querySelector("dialog")?.close();
  return empty(
    "lock",
    "This link has expired",
    "Open the customer again from your desktop to get a new one.",
  );
}

// A desktop moves on to its next customer by changing only the fragment, which loads nothing by itself.
addEventListener("hashchange", () => {
  document.body.replaceChildren();
  location.reload();
});

load(region, build);
