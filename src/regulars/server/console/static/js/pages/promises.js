// Promises: the open requests of all customers that are overdue or soon due.

import { agentApi } from "../api.js";
import { said } from "../customer/evidence.js";
import { memoryOff } from "../customer/file.js";
import { channelList, progress } from "../customer/sections.js";
import { addressOf } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { capitalised } from "../lib/format.js";
import { keepSearch } from "../lib/last-search.js";
import { button, segments } from "../ui/controls.js";
import { badge, card, empty, load, notice, pageHeader } from "../ui/surfaces.js";

const PERIODS = [
  [0, "Today"],
  [7, "7 days"],
  [14, "14 days"],
];
const PAGE = 100;
const MOST = 1000;

export function promisesPage({ key, agent, onSwitch }) {
  const region = h("div.stack");
  let days = 7;
  let limit = PAGE;

  function row(promise) {
    const { request, contactId, channels } = promise;
    const open = button({ label: "Open file", name: `Open file: ${request.text}`, kind: "small" }, () => {
      keepSearch(
        key,
        agent,
        contactId ? { contactId } : { channel: channels[0].channel, user: channels[0].user },
      );
      location.hash = addressOf("desk", agent.name);
    });
    const text = said("p.value", capitalised(request.text));
    return h("li.item.promise", text, open, progress(request), channelList(promise));
  }

  function group(title, promises, tone) {
    const aside = badge(promises.length.toLocaleString("en"), tone);
    return promises.length > 0 && card({ title, aside }, h("ul.rows", promises.map(row)));
  }

  async function build() {
    if (!agent.on) return memoryOff();
    const promises = await agentApi(agent.name).promises(days, limit);
    if (promises.length === 0) {
      const text = "A request is listed here when what was promised for it names a date.";
      return empty("check", "Nothing is overdue or due in this period", text);
    }
    const showMore = button({ label: "Show more", kind: "small" }, () => {
      limit = Math.min(2 * limit, MOST);
      return refresh();
    });
    const those = (overdue) => promises.filter(({ request }) => request.overdue === overdue);
    return [
      group("Overdue", those(true), "danger"),
      group("Due", those(false), ""),
      promises.length === limit &&
        notice([`These are the earliest ${limit.toLocaleString("en")}.`, limit < MOST && showMore]),
    ];
  }

  const refresh = () => load(region, build, { keep: true });
  const period = segments("Due within", PERIODS, days, (chosen) => {
    days = chosen;
    refresh();
  });
  onSwitch(refresh);
  load(region, build);
  const actions = [period, button({ symbol: "refresh", name: "Refresh" }, refresh)];
  const header = pageHeader("Promises", "What customers were promised and are still waiting for.", actions);
  return h("div.stack", header, region);
}
