// Where an item came from and when it expires, with the customer's words a click away.

import { h } from "../lib/dom.js";
import { capitalised, DAY, exact, relative } from "../lib/format.js";
import { icon } from "../ui/icons.js";

const EXPIRES_SOON = 3 * DAY;
const SOURCES = {
  extracted: "From a conversation",
  application: "Set by the application",
  human: "Corrected by a human agent",
};

/** Text that is not ours: it takes its own direction, and cannot turn the text around it. */
export function said(selector, text) {
  return h(`${selector}.said`, h("bdi", text));
}

export function channelName(channel) {
  return channel === "voice" ? "Phone" : capitalised(channel);
}

/** `action` is a button that acts on the item's whole conversation. */
export function evidence(item, action) {
  const origin = item.source === "human" ? "Corrected" : item.channel && channelName(item.channel);
  const soon = Date.parse(item.expiresAt) - Date.now() < EXPIRES_SOON;
  const summary = h(
    "summary",
    origin ? [h("bdi", origin), ", ", relative(item.at)] : capitalised(relative(item.at)),
    " · ",
    h(soon ? "span.expiry.soon" : "span.expiry", `expires ${relative(item.expiresAt)}`, icon("chevron")),
  );
  const details = h(
    "div",
    item.quote && said("blockquote", `“${item.quote}”`),
    h("p", `${SOURCES[item.source]} on ${exact(item.at)}`),
    item.channel &&
      item.conversation &&
      h(
        "p.said",
        "Conversation ID ",
        h("code", h("bdi", item.conversation)),
        item.user && [", user ", h("bdi", item.user)],
      ),
    h("p", `Expires on ${exact(item.expiresAt)}`),
    action,
  );
  return h("details.evidence", summary, details);
}
