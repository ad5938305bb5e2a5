// Retention, phone calls and limits.

import { h } from "../lib/dom.js";
import { field } from "../ui/controls.js";
import { card } from "../ui/surfaces.js";
import { bind } from "./fields.js";
import { valuesField } from "./values.js";

export function generalCards(draft) {
  const target = draft.definition;

  /** An empty field counts as 0, for which the service names the range. */
  function setting(key, label, hint) {
    const input = h("input", { type: "number", step: "any", value: target[key] });
    return field(label, bind(draft, input, { target, key, read: () => Number(input.value) }), { hint });
  }

  const region = h("input", { value: target.region, autocomplete: "off" });
  bind(draft, region, { target, key: "region", read: () => region.value.trim() || null });

  const key = "voiceRequiresAuthentication";
  const checkbox = h("input", { type: "checkbox", checked: target[key] });
  bind(draft, checkbox, { target, key, read: () => checkbox.checked });
  const ownNumbers = valuesField(draft, {
    label: "Your own numbers",
    target,
    key: "ownNumbers",
    parse: String,
    hint: () => "Outbound and forwarded calls can show these, so they identify nobody.",
  });

  return h(
    "div.columns.even",
    card(
      { title: "Phone calls" },
      h(
        "div.stack",
        field("Region", region, { hint: "Such as US or TH, to read numbers that have no country code." }),
        ownNumbers.element,
        field("Require authentication", checkbox, { hint: "Caller ID alone then recognises nobody." }),
      ),
    ),
    card(
      { title: "Time and limits" },
      h(
        "div.stack",
        setting(
          "retentionDays",
          "Retention, in days",
          "Each item expires this long after it was last stated.",
        ),
        h(
          "div.fields",
          setting("idleMinutes", "Idle minutes, chat", "Then a conversation ends."),
          setting("voiceIdleMinutes", "Idle minutes, voice", "Then a call ends."),
          setting("maxParameters", "Most parameters"),
          setting("maxValues", "Most values of each"),
        ),
      ),
    ),
  );
}
