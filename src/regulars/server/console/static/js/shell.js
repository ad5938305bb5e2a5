// The frame around every page: the agent, the pages that this key may use, and signing out.

import { agentApi, session } from "./api.js";
import { addressOf, currentAddress } from "./lib/address.js";
import { fill, h } from "./lib/dom.js";
import { clearSearch } from "./lib/last-search.js";
import { poll } from "./lib/poll.js";
import { deskPage } from "./pages/desk.js";
import { overviewPage } from "./pages/overview.js";
import { promisesPage } from "./pages/promises.js";
import { settingsPage } from "./pages/settings.js";
import { brand } from "./pages/sign-in.js";
import { tryPage } from "./pages/try.js";
import { newAgentButton } from "./settings/agents.js";
import { button, select } from "./ui/controls.js";
import { icon } from "./ui/icons.js";
import { empty } from "./ui/surfaces.js";

// Only for what is shown. The service is what holds a key to its role.
/** @type {{ id: string, title: string, symbol: string, roles: string[], view: (context) => Node }[]} */
const PAGES = [
  { id: "overview", title: "Overview", symbol: "chart", roles: ["admin"], view: overviewPage },
  { id: "desk", title: "Desk", symbol: "person", roles: ["admin", "desk"], view: deskPage },
  { id: "promises", title: "Promises", symbol: "calendar", roles: ["admin", "desk"], view: promisesPage },
  { id: "try", title: "Try it", symbol: "flask", roles: ["admin"], view: tryPage },
  { id: "settings", title: "Settings", symbol: "sliders", roles: ["admin"], view: settingsPage },
];
const ROLES = { admin: "Administrator", desk: "Human agent", runtime: "Application" };

/**
 * Each page is given the key, its agent, `reload`, which shows it again from the service's data,
 * and `onSwitch`, which takes a function to call when memory has been turned on or off elsewhere.
 */
export function shell(key, agents, reload) {
  const address = currentAddress();
  const agent = address.agent ? agents.find(({ name }) => name === address.agent) : agents[0];
  const pages = PAGES.filter(({ roles }) => roles.includes(key.role));
  const page = pages.find(({ id }) => id === address.page) ?? pages[0];
  const usable = agent && page;
  document.title = usable ? `${page.title} · ${agent.name} · Regulars` : "Regulars";
  // Pinned, so that a newly created agent cannot take this one's place at the next reload.
  if (usable) history.replaceState(null, "", addressOf(page.id, agent.name));

  const listeners = [];
  const onSwitch = (listener) => listeners.push(listener);
  const view = usable ? page.view({ key, agent, reload, onSwitch }) : nothingToShow(key, agents);
  const main = h("main", { tabindex: -1 }, view);
  const choice = h("div", page && agents.length > 0 && agentChoice(agents, agent, page));

  async function followSwitch() {
    const on = await agentApi(agent.name).isOn();
    if (on === agent.on) return;
    agent.on = on;
    fill(choice, agentChoice(agents, agent, page));
    for (const listener of listeners) listener();
  }

  if (usable) poll(main, followSwitch);
  const link = ({ id, title, symbol }) =>
    h(
      "a",
      { href: addressOf(id, agent.name), "aria-current": id === page.id && "page" },
      icon(symbol),
      title,
    );
  const sidebar = h(
    "aside.sidebar",
    brand(),
    choice,
    h("nav", { "aria-label": "Pages" }, usable && pages.map(link)),
    h(
      "footer",
      h("div.small", h("p", key.name), h("p.muted", ROLES[key.role])),
      button({ symbol: "exit", name: "Sign out", kind: "quiet.small" }, signOut),
    ),
  );
  return h(
    "div.shell",
    button({ label: "Skip to the page", kind: "skip" }, () => main.focus()),
    sidebar,
    main,
  );
}

function agentChoice(agents, agent, page) {
  const choices = agents.map(({ name, on }) => [name, on ? name : `${name} (memory off)`]);
  const onchange = (event) => (location.hash = addressOf(page.id, event.target.value));
  const shown = agent ? choices : [["", "Choose an agent"], ...choices];
  return select(shown, agent?.name, { "aria-label": "Agent", onchange });
}

function nothingToShow(key, agents) {
  if (key.role === "runtime") {
    return empty("lock", "This key is for an application", "Sign in with an admin or a desk key.");
  }
  if (agents.length > 0) return empty("search", "There is no such agent", "Choose another from the list.");
  if (key.role !== "admin") return empty("info", "There is no agent yet", "An administrator can create one.");
  const text = "An agent says what to remember about customers, and holds the instructions that use it.";
  return empty("plus", "Create your first agent", text, newAgentButton("primary"));
}

async function signOut() {
  await session.end();
  clearSearch();
  location.replace(location.pathname); // a fresh page, so that nothing of this user's stays in it
}
