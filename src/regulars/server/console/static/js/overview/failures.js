// Conversations that could not be extracted, each with a way to queue it again.

import { h } from "../lib/dom.js";
import { capitalised, relative } from "../lib/format.js";
import { button } from "../ui/controls.js";
import { card, toast } from "../ui/surfaces.js";

export function failuresCard(api, failed, refresh) {
  const retry = (conversations) => async () => {
    try {
      for (const { id } of conversations) await api.retry(id);
      toast("Queued again");
    } finally {
      await refresh();
    }
  };
  const row = (one) =>
    h(
      "li.item",
      h(
        "div",
        h("p.said", h("code", one.conversation)),
        h("p", capitalised(one.error ?? "")),
        h("p.hint", `Accepted ${relative(one.acceptedAt)} · deleted ${relative(one.expiresAt)}`),
      ),
      button({ label: "Retry", name: `Retry ${one.conversation}`, kind: "small" }, retry([one])),
    );
  const aside =
    failed.length > 1 && button({ label: `Retry these ${failed.length}`, kind: "small" }, retry(failed));
  const lead = "Each transcript waits here until it is retried or expires.";
  return card({ title: "Failed extractions", lead, aside }, h("ul.rows", failed.map(row)));
}
