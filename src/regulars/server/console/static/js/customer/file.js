// One customer's file, as the desk and the panel both show it.

import { h } from "../lib/dom.js";
import { button } from "../ui/controls.js";
import { empty, notice, toast } from "../ui/surfaces.js";
import { identityCard, intentsCard, notesCard, parametersCard, summariesCard } from "./sections.js";

const CALLER_ID = "Known by caller ID only. Confirm who is speaking before you disclose anything.";

/**
 * `customer` makes corrections, `refresh` loads and shows the file anew,
 * and `actions` are the buttons that only the desk has.
 */
export function customerFile({ profile, parameters, customer, refresh, actions }) {
  const { status, basis, pending, evidence } = profile.context;
  const buttons = actions && h("div.cluster", actions);
  if (profile.optedOut) {
    return empty(
      "power",
      "This customer has opted out",
      "Nothing is remembered or recalled for them.",
      buttons,
    );
  }
  if (status === "off") return memoryOff(buttons);
  if (status === "unidentified") {
    return empty(
      "contact",
      "Several customers share this identity",
      "Find the right one by their contact ID.",
    );
  }

  const file = {
    profile,
    parameters,
    itemsOf: (variable) => evidence.filter((item) => item.variable === variable),
    change:
      (question, ...about) =>
      async () => {
        if (!(await question(customer, ...about))) return;
        await refresh();
        toast("Saved");
      },
  };
  const reload = button({ label: "Refresh", kind: "small" }, refresh);
  return h(
    "div.customer",
    h(
      "div.stack",
      identityCard(file, actions),
      basis === "callerId" && notice(CALLER_ID, { tone: "warning" }),
      pending && notice(["Their latest conversation isn’t in memory yet.", reload], { symbol: "clock" }),
      status === "new" && !pending && notice("Nothing is remembered about this customer."),
      h(
        "div.file",
        h("div.stack", intentsCard(file), summariesCard(file)),
        h("div.stack", parametersCard(file), notesCard(file)),
      ),
    ),
  );
}

export function memoryOff(actions) {
  return empty(
    "power",
    "Memory is off",
    "Nothing is remembered or shown until it is turned on again.",
    actions,
  );
}
