// Overview: what became of conversations, and who has done what.

import { agentApi } from "../api.js";
import { addressOf } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { capitalised, counted } from "../lib/format.js";
import { auditCard } from "../overview/audit.js";
import { failuresCard } from "../overview/failures.js";
import { figures } from "../overview/figures.js";
import { button, segments } from "../ui/controls.js";
import { load, notice, pageHeader } from "../ui/surfaces.js";

const PERIODS = [7, 30, 90].map((days) => [days, `${days} days`]);

export function overviewPage({ agent, onSwitch }) {
  const api = agentApi(agent.name);
  const region = h("div.stack");
  let days = 30;

  async function build() {
    const [overview, failed] = await Promise.all([api.overview(days), api.failed()]);
    const settings = h("a", { href: addressOf("settings", agent.name) }, "Open settings");
    return [
      !overview.on &&
        notice(["Memory is off, so nothing is being remembered.", settings], { tone: "warning" }),
      overview.queue.paused && pausedNotice(overview.queue),
      figures(overview, agent),
      failed.length > 0 && failuresCard(api, failed, refresh),
      auditCard(api),
    ];
  }

  const refresh = () => load(region, build, { keep: true });
  const period = segments("Period", PERIODS, days, (chosen) => {
    days = chosen;
    refresh();
  });
  onSwitch(refresh);
  load(region, build);
  const actions = [period, button({ symbol: "refresh", name: "Refresh" }, refresh)];
  return h(
    "div.stack",
    pageHeader("Overview", "What became of this agent’s conversations.", actions),
    region,
  );
}

function pausedNotice({ paused, queued }) {
  const waiting = `${counted(queued, "conversation")} will be extracted once it works again.`;
  const lines = [h("b", "Extraction is paused"), h("p", capitalised(paused)), h("p", waiting)];
  return notice(h("div", lines), { tone: "danger" });
}
