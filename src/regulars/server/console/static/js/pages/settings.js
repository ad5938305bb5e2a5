// Settings: the switch, and the agent's definition.

import { agentApi, listLlms } from "../api.js";
import { download, fill, h } from "../lib/dom.js";
import { deleteAgentButton, newAgentButton } from "../settings/agents.js";
import { openDraft } from "../settings/draft.js";
import { extractorCard } from "../settings/extractor.js";
import { generalCards } from "../settings/general.js";
import { instructionsCard } from "../settings/instructions.js";
import { parametersCard } from "../settings/parameters.js";
import { platformsCard } from "../settings/platforms.js";
import { saveBar } from "../settings/saving.js";
import { switchCard } from "../settings/switch.js";
import { button } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { load, notice, pageHeader } from "../ui/surfaces.js";

const OWNERS = {
  file: "This agent is defined in a file, so it is read-only here. Change the file, then restart the service.",
  code: "This agent is defined in code, so it is read-only here.",
};

export function settingsPage({ key, agent, reload, onSwitch }) {
  const api = agentApi(agent.name);
  const region = h("div");
  const memory = h("div");
  let draft = null;

  async function build() {
    const [stored, llms, platforms] = await Promise.all([api.read(), listLlms(), api.platforms()]);
    draft = await openDraft(stored);
    const cards = [
      parametersCard(draft),
      instructionsCard(draft),
      extractorCard(draft, llms),
      platformsCard(draft, platforms),
      generalCards(draft),
    ];
    const form = h("div.stack", cards);
    if (draft.readOnly) form.prepend(notice(OWNERS[agent.owner], { symbol: "lock" }));
    else form.append(h("div", deleteAgentButton(api, draft)), saveBar(api, draft, form, refresh));
    return form;
  }

  async function refresh() {
    await load(region, build, { keep: true });
    region.querySelector("h2").focus({ preventScroll: true });
  }

  async function exportToml() {
    const content = h("p", "Your unsaved changes will not be in the file. Save them first to export them.");
    const question = { title: "Export the saved version?", content, confirm: "Export without them" };
    if (draft?.isChanged && !(await ask(question))) return;
    download("agent.toml", (await api.read()).toml, "application/toml");
  }

  const showSwitch = () => fill(memory, switchCard(api, agent, reload));
  onSwitch(showSwitch);
  const actions = [
    button({ label: "Export TOML", symbol: "download" }, exportToml),
    !key.agent && newAgentButton(),
  ];
  load(region, build);
  const header = pageHeader("Settings", "What this agent remembers, and how it uses it.", actions);
  return h("div.stack", header, showSwitch(), region);
}
