// Desk: find a customer, and see their file.

import { customerApi } from "../api.js";
import { deskActions } from "../customer/actions.js";
import { customerFile, memoryOff } from "../customer/file.js";
import { fill, h } from "../lib/dom.js";
import { Problem } from "../lib/http.js";
import { segments } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { empty, load, pageHeader } from "../ui/surfaces.js";

const WAYS = {
  phone: { title: "Phone", label: "Phone number", who: (user) => ({ channel: "voice", user }) },
  user: { title: "User", label: "User ID", who: (user, channel) => ({ channel, user }) },
  contact: { title: "Contact", label: "Contact ID", who: (contactId) => ({ contactId }) },
};

// The service's own message is for a developer.
const NOBODY = "That number identifies nobody. Check it, and try it with + and its country code.";

export function deskPage({ key, agent }) {
  const hint = "Search by their phone number, their user ID on a channel, or your own contact ID for them.";
  const region = h("div", agent.on ? empty("search", "Find a customer", hint) : memoryOff());

  let latest;

  async function find(who) {
    const customer = customerApi(agent.name, who);
    const show = async (options) => {
      await load(region, build, options);
      // After an error the focus stays in the search, where the slip can be put right.
      region.querySelector(":scope > :not([role=alert]) h2")?.focus({ preventScroll: true });
    };
    const refresh = () => latest === customer && show({ keep: true });
    const build = async () => {
      const profile = await customer.profile().catch((error) => {
        throw error.status === 400 && who.channel === "voice" ? new Problem(400, NOBODY) : error;
      });
      const actions = deskActions({ customer, profile, role: key.role, refresh });
      return customerFile({ profile, parameters: agent.parameters, customer, refresh, actions });
    };
    latest = customer;
    await show();
  }

  const header = pageHeader("Desk", "What is remembered about a customer, and why.");
  return h("div.stack", header, searchForm(find), region);
}

function searchForm(find) {
  const text = { required: true, autocomplete: "off", spellcheck: "false" };
  const channel = h("input.channel", {
    ...text,
    value: "chat",
    "aria-label": "Channel",
    placeholder: "Channel",
  });
  const input = h("input", text);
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

  function onsubmit(event) {
    event.preventDefault();
    find(way.who(input.value.trim(), channel.value.trim()));
  }

  choose("phone");
  const ways = Object.entries(WAYS).map(([id, { title }]) => [id, title]);
  return h("form.search", { role: "search", onsubmit }, segments("Find by", ways, "phone", choose), inputs);
}
