// The counts of a period: outcomes, the queue, and how often each parameter was filled.

import { h } from "../lib/dom.js";
import { counted, relative, variableOf } from "../lib/format.js";
import { card } from "../ui/surfaces.js";

const SKIPPED = {
  unidentified: "The customer was not identified",
  duplicate: "It had been sent before",
  off: "Memory was off",
  too_old: "It was older than the retention period",
  group: "It had several customers",
  opted_out: "The customer had opted out",
  forgotten: "The customer was forgotten since",
  unlinked: "The channel was unlinked since",
};

export function figures({ outcomes, parameters, queue }, agent) {
  const { remembered = 0, failed = 0 } = outcomes;
  const reasons = Object.entries(SKIPPED)
    .map(([outcome, label]) => [label, outcomes[outcome]])
    .filter(([, count]) => count > 0)
    .sort((a, b) => b[1] - a[1]);
  const skipped = reasons.reduce((sum, [, count]) => sum + count, 0);
  const filled = agent.parameters.map(({ name }) => [name, parameters[variableOf(name)] ?? 0]);
  const oldest = queue.oldestQueuedAt
    ? `The oldest came ${relative(queue.oldestQueuedAt)}`
    : "The queue is empty";

  return [
    h(
      "dl.tiles",
      tile("Remembered", remembered, `Kept for ${counted(agent.retentionDays, "day")}`),
      tile("Skipped", skipped, "Left out by a rule"),
      tile(
        "Failed",
        failed,
        queue.failed ? `${queue.failed} can be retried` : "Nothing to retry",
        queue.failed > 0,
      ),
      tile("Waiting now", queue.queued, queue.live ? `${queue.live} more still live` : oldest),
    ),
    h(
      "div.columns.even",
      card(
        { title: "Parameters filled", lead: "The share of remembered conversations that gave a value." },
        bars(filled, remembered, "This agent has no parameters."),
      ),
      card(
        { title: "Why conversations were skipped", lead: "Nothing is kept of a skipped conversation." },
        bars(reasons, skipped, "None was skipped in this period."),
      ),
    ),
  ];
}

function tile(label, count, note, alarming = false) {
  const figure = h(alarming ? "dd.figure.alarming" : "dd.figure", count.toLocaleString("en"));
  return h("div.card", h("dt.muted", label), figure, h("dd.hint", note));
}

function bars(rows, total, whenEmpty) {
  const bar = ([label, count]) => {
    const share = total ? Math.min(count / total, 1) : 0;
    const length = h("i");
    length.style.width = `${100 * share}%`;
    const figure = h("span.muted", `${count.toLocaleString("en")} · `, h("b", `${Math.round(100 * share)}%`));
    return h("li", h("div.cluster.spread", h("span", label), figure), h("div.bar", length));
  };
  return rows.length > 0 ? h("ul.stack.bars", rows.map(bar)) : h("p.muted", whenEmpty);
}
