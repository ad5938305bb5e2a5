// Settings: the switch, and the agent's definition.

import { agentApi } from "../api.js";
import { download, h } from "../lib/dom.js";
import { deleteAgentButton, newAgentButton } from "../settings/agents.js";
import { openDraft } from "../settings/draft.js";
import { generalCards } from "../settings/general.js";
import { instructionsCard } from "../settings/instructions.js";
import { parametersCard } from "../settings/parameters.js";
import { saveBar } from "../settings/saving.js";
import { switchCard } from "../settings/switch.js";
import { button } from "../ui/controls.js";
import { load, notice, pageHeader } from "../ui/surfaces.js";

const OWNERS = {
  file: "This agent is defined in a file, so it is read-only here. Change the file, then restart the service.",
  code: "This agent is defined in code, so it is read-only here.",
};

export function settingsPage({ key, agent, reload }) {
  const api = agentApi(agent.name);
  const region = h("div");

  async function build() {
    const draft = await openDraft(await api.read());
    const form = h("div.stack", parametersCard(draft), instructionsCard(draft), generalCards(draft));
    if (draft.readOnly) form.prepend(notice(OWNERS[agent.owner], { symbol: "lock" }));
    else form.append(h("div", deleteAgentButton(api, draft)), saveBar(api, draft, form, refresh));
    return form;
  }

  async function refresh() {
    await load(region, build, { keep: true });
    region.querySelector("h2").focus({ preventScroll: true });
  }

  const exportToml = async () => download("agent.toml", (await api.read()).toml, "application/toml");
  const actions = [
    button({ label: "Export TOML", symbol: "download" }, exportToml),
    !key.agent && newAgentButton(),
  ];
  load(region, build);
  const header = pageHeader("Settings", "What this agent remembers, and how it uses it.", actions);
  return h("div.stack", header, switchCard(api, agent, reload), region);
}
