// What reads this agent's conversations: the local model, or an LLM that the operator has named.

import { addressOf } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { field, select } from "../ui/controls.js";
import { card } from "../ui/surfaces.js";
import { bind } from "./fields.js";

export function extractorCard(draft, llms) {
  const target = draft.definition;
  const chosen = target.llm?.model ?? target.llm ?? ""; // a file spells its endpoint out
  const choices = [["", "The local model"], ...llms.map(({ name, model }) => [name, `${name} (${model})`])];
  if (!choices.some(([name]) => name === chosen)) choices.push([chosen, chosen]);
  const choice = select(choices, chosen);
  bind(draft, choice, { target, key: "llm", read: () => choice.value || null });

  const hint =
    llms.length > 0
      ? [
          "An LLM is sent each conversation, with its secrets removed. ",
          h("a", { href: addressOf("try", target.name) }, "Compare them in Try it"),
        ]
      : ["To offer LLMs here, start the service with ", h("code", "regulars serve --llms FILE")];
  const lead = "What reads each conversation and proposes what to remember.";
  return card({ title: "Extractor", lead }, field("Read with", choice, { hint }));
}
