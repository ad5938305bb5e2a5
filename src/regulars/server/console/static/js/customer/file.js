// One customer's file, as the desk and the panel both show it.

import { h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { button } from "../ui/controls.js";
import { empty, notice, toast } from "../ui/surfaces.js";
import { identityCard, notesCard, parametersCard, requestsCard, summariesCard } from "./sections.js";
import { whom } from "./whom.js";

const CALLER_ID = "Known by caller ID only. Confirm who is speaking before you disclose anything.";
const SHARED =
  "Different people have used this number, so the file may mix them up. Ask who is speaking, " +
  "and remove any conversation that was someone else’s.";

/**
 * `customer` makes corrections, and `refresh` loads and shows the file anew. `expanded` is the set of lists
 * that are shown in full, which outlasts that. `actions` are the buttons that only the desk has.
 */
export function customerFile({ profile, parameters, customer, refresh, expanded, actions = null }) {
  const buttons = actions && h("div.cluster", actions);
  if (profile.optedOut) {
    return empty(
      "power",
      "This customer has opted out",
      "Nothing is remembered or recalled for them.",
      buttons,
    );
  }
  if (profile.context.status === "off") return memoryOff(buttons);
  if (profile.context.status === "unidentified") return sharedIdentity();

  const subject = { customer, profile, about: whom(profile) };
  const file = {
    profile,
    parameters,
    expanded,
    itemsOf: (wanted) => profile.context.evidence.filter(({ kind }) => kind === wanted),
    /** A button that asks `question` about `things`, and shows the file anew if that changed it. */
    change(options, question, ...things) {
      const opener = button({ kind: "quiet.small", ...options }, async () => {
        if (!(await question(subject, ...things))) return;
        const returnToPlace = placeOf(opener);
        await refresh();
        returnToPlace();
        toast("Saved");
      });
      return opener;
    },
  };
  return h(
    "div.customer",
    h(
      "div.stack",
      identityCard(file, actions),
      notices(profile, refresh),
      h(
        "div.file",
        h("div.stack", requestsCard(file), summariesCard(file)),
        h("div.stack", parametersCard(file), notesCard(file)),
      ),
    ),
  );
}

function notices({ context, channels, contactId, failed }, refresh) {
  const { status, basis, pending, withheld } = context;
  const reload = button({ label: "Refresh", kind: "small" }, refresh);
  const isMixed = !contactId && channels.some(({ shared }) => shared);
  const more = `${counted(withheld, "more item")} on file, withheld until the caller is authenticated.`;
  const unread = `${counted(failed, "conversation")} of theirs could not be read into memory.`;
  return [
    basis === "callerId" && notice(CALLER_ID, { tone: "warning" }),
    withheld > 0 && notice(more, { symbol: "lock", tone: "warning" }),
    isMixed && notice(SHARED, { tone: "warning" }),
    pending && notice(["Their latest conversation isn’t in memory yet.", reload], { symbol: "clock" }),
    failed > 0 && notice(`${unread} An administrator can retry that on Overview.`, { tone: "warning" }),
    status === "new" && !pending && !failed && notice("Nothing is remembered about this customer."),
  ];
}

/** Returns a function that finds the same row of the same list in a file that was drawn anew. */
function placeOf(element) {
  const [list, row] = [element.closest("[data-list]"), element.closest("li")];
  const index = list ? [...list.children].indexOf(row) : 0;
  const top = row?.getBoundingClientRect().top;
  return () => {
    const again = list && document.querySelector(`[data-list="${CSS.escape(list.dataset.list)}"]`);
    const target = again?.children[index] ?? again?.lastElementChild;
    if (!target) return;
    target.querySelector("button").focus({ preventScroll: true });
    scrollBy(0, target.getBoundingClientRect().top - top);
  };
}

export function sharedIdentity(action) {
  const text = "Ask who is speaking, and find them by their contact ID.";
  return empty("contact", "Several customers share this identity", text, action);
}

export function memoryOff(actions) {
  return empty(
    "power",
    "Memory is off",
    "Nothing is remembered or shown until it is turned on again.",
    actions,
  );
}
