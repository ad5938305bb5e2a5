// The hosted voice platforms whose webhooks this agent takes, each with the address to give it.

import { h } from "../lib/dom.js";
import { copyField, field } from "../ui/controls.js";
import { card } from "../ui/surfaces.js";
import { bind } from "./fields.js";

export function platformsCard(draft, platforms) {
  const rows = platforms.map((platform) => platformRow(draft, platform));
  const lead = "A hosted voice agent gets this memory through one webhook, with no code of yours.";
  return card({ title: "Voice platforms", lead }, h("div.rows", rows));
}

function platformRow(draft, { name, title, available, secretEnv, url, variables }) {
  const target = draft.definition.platforms;
  const settings = target[name] ?? {}; // kept while the box is cleared and ticked again
  const checkbox = h("input", {
    type: "checkbox",
    checked: Boolean(target[name]),
    disabled: !available && !target[name],
  });
  const read = () => (checkbox.checked ? settings : undefined);
  bind(draft, checkbox, { target, key: name, path: `platforms.${name}`, read });

  const hint = `Give this to ${title}. Its prompts can then use ${variables.join(", ")}.`;
  const details = h(
    "div.stack.platform",
    { hidden: !target[name] },
    copyField(`Webhook URL for ${title}`, url, { hint }),
  );
  checkbox.addEventListener("input", () => {
    details.hidden = !checkbox.checked;
  });
  if (name === "vapi") {
    const input = h("input", { value: settings.assistantId, autocomplete: "off" });
    const place = { target: settings, key: "assistantId", path: "platforms.vapi.assistantId" };
    bind(draft, input, { ...place, read: () => input.value.trim() || undefined });
    details.append(field("Assistant ID", input, { hint: "The Vapi assistant that takes incoming calls." }));
  }
  const missing = ["To use it, start the service with its secret in ", h("code", secretEnv)];
  return h("div", field(title, checkbox, { hint: available ? "" : missing }), details);
}
