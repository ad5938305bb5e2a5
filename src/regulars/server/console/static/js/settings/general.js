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

  function text(key, label, hint) {
    const input = h("input", { value: target[key], autocomplete: "off" });
    return field(label, bind(draft, input, { target, key, read: () => input.value.trim() || null }), {
      hint,
    });
  }

  function flag(key, label, hint) {
    const input = h("input", { type: "checkbox", checked: target[key] });
    return field(label, bind(draft, input, { target, key, read: () => input.checked }), { hint });
  }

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
        text("region", "Region", "Such as US or TH, to read numbers that have no country code."),
        ownNumbers.element,
        flag(
          "voiceRequiresAuthentication",
          "Require authentication",
          "Caller ID alone then recognises nobody.",
        ),
        flag(
          "trustCallerId",
          "Trust caller ID",
          "Anyone who calls from a number, or forges it, then hears and can change what was said signed in.",
        ),
      ),
    ),
    card(
      { title: "Time and limits" },
      h(
        "div.stack",
        setting(
          "retentionDays",
          "Retention, in days",
          "Each item expires this long after it was last stated. A change holds only for what is said after it.",
        ),
        text("timezone", "Time zone", "Such as America/Chicago, for dates and due dates. Empty means UTC."),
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
