// Desk: find a customer, and see their file.

import { customerApi } from "../api.js";
import { deskActions } from "../customer/actions.js";
import { customerFile, memoryOff, sharedIdentity } from "../customer/file.js";
import { whom } from "../customer/whom.js";
import { fill, h } from "../lib/dom.js";
import { Problem } from "../lib/http.js";
import { clearSearch, keepSearch, lastSearch } from "../lib/last-search.js";
import { button, segments } from "../ui/controls.js";
import { closeDialog } from "../ui/dialog.js";
import { icon } from "../ui/icons.js";
import { empty, load, pageHeader, replace } from "../ui/surfaces.js";

const WAYS = {
  phone: { title: "Phone", label: "Phone number", who: (user) => ({ channel: "voice", user }) },
  user: { title: "User", label: "User ID", who: (user, channel) => ({ channel, user }) },
  contact: { title: "Contact", label: "Contact ID", who: (contactId) => ({ contactId }) },
};
const HINT = "Search by their phone number, their user ID on a channel, or your own contact ID for them.";

export function deskPage({ key, agent, onSwitch }) {
  const region = h("div");
  const search = searchForm(find, clear);
  let current = null;

  function clear() {
    current = null;
    clearSearch();
    replace(region, agent.on ? empty("search", "Find a customer", HINT) : memoryOff());
  }

  async function find(who) {
    const customer = customerApi(agent.name, who);
    const expanded = new Set();
    let isStarted = false;

    async function show(options) {
      await load(region, build, options);
      // After an error the focus stays in the search, where the slip can be put right.
      if (current === who)
        region.querySelector(":scope > :not([role=alert]) h2")?.focus({ preventScroll: true });
    }

    async function build() {
      const profile = await customer.profile().catch((error) => {
        throw error.status === 400 ? new Problem(400, whyNobody(who, error)) : error;
      });
      if (current === who && profile.held) keepSearch(key, agent, who);
      else if (current === who) clearSearch(); // a forgotten customer leaves no trace in the browser either
      if (profile.context.status === "unidentified") {
        return sharedIdentity(button({ label: "Find by contact ID" }, search.askForContact));
      }
      const actions = deskActions({ customer, who, profile, role: key.role, refresh });
      if (profile.context.status === "new" && !profile.held && !isStarted) {
        const start = button({ label: "Start a file", symbol: "plus", kind: "small" }, () => {
          isStarted = true;
          return refresh();
        });
        return nothingHeld(profile, who, [start, actions]);
      }
      return customerFile({ profile, parameters: agent.parameters, customer, refresh, expanded, actions });
    }

    const refresh = async () => current === who && show({ keep: true });
    current = who;
    await show();
  }

  onSwitch(() => {
    closeDialog();
    if (current) find(current);
    else clear();
  });
  const last = lastSearch(key, agent);
  if (last) search.repeat(last);
  else clear();
  const header = pageHeader("Desk", "What is remembered about a customer, and why.");
  return h("div.stack", header, search.element, region);
}

/** The service's own message is for a developer. */
function whyNobody({ channel, user }, error) {
  if (channel !== "voice") return error.message;
  if (/^[\d\s().-]{7,}$/.test(user) && !user.startsWith("00")) {
    return "That number identifies nobody as it is written. Check it, and try it with + and its country code.";
  }
  return (
    "That identifies nobody: it is withheld, an extension or not a whole number. " +
    "Ask the customer for their own number, or find them by their contact ID or user ID."
  );
}

function nothingHeld(profile, who, actions) {
  const text =
    `Nothing is held on ${whom(profile, who)}. They may be new, or their memory may have expired. ` +
    "If they have been in touch another way, search by that.";
  return empty("search", "Nobody was found", text, h("div.cluster", actions));
}

/** Any edit calls `clear`, so that the file on screen is always that of the search above it. */
function searchForm(find, clear) {
  const text = { required: true, autocomplete: "off", spellcheck: "false" };
  const channel = h("input.channel", {
    ...text,
    value: "chat",
    "aria-label": "Channel",
    placeholder: "Channel",
  });
  const input = h("input", text);
  const ways = h("div.ways");
  const inputs = h("div.joined");
  const submit = h("button.button.primary", icon("search"), "Find");
  let way;

  function choose(id) {
    way = WAYS[id];
    Object.assign(input, {
      type: id === "phone" ? "tel" : "text",
      ariaLabel: way.label,
      placeholder: way.label,
    });
    fill(inputs, id === "user" && channel, input, submit);
  }

  function set(id, value) {
    const choices = Object.entries(WAYS).map(([each, { title }]) => [each, title]);
    fill(ways, segments("Find by", choices, id, choose));
    choose(id);
    input.value = value;
  }

  function onsubmit(event) {
    event.preventDefault();
    find(way.who(input.value.trim(), channel.value.trim()));
  }

  set("phone", "");
  return {
    element: h("form.search", { role: "search", onsubmit, oninput: clear }, ways, inputs),
    repeat(who) {
      set(who.contactId ? "contact" : who.channel === "voice" ? "phone" : "user", who.contactId ?? who.user);
      if (way === WAYS.user) channel.value = who.channel;
      find(who);
    },
    askForContact() {
      clear();
      set("contact", "");
      input.focus();
    },
  };
}
