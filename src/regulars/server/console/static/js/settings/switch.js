// The memory switch. It lives in storage, so it works for a read-only agent too.

import { h } from "../lib/dom.js";
import { ask } from "../ui/dialog.js";
import { badge, bullets, card, toast } from "../ui/surfaces.js";

const TURNING_OFF = [
  "Nothing is extracted, stored, recalled or shown to human agents.",
  "Conversations that are live or queued are dropped, and never remembered.",
  "What is already remembered stays until it expires.",
];
const TURNING_ON = [
  "What has not expired is recalled again.",
  "Conversations are remembered from now on. None that overlapped the off period is.",
];

export function switchCard(api, agent, reload) {
  async function onclick() {
    const on = !agent.on;
    const word = on ? "on" : "off";
    const consequences = bullets(on ? TURNING_ON : TURNING_OFF);
    const done = await ask({
      title: `Turn memory ${word} for ${agent.name}?`,
      content: [h("p", "This holds at once, for the agent and all its children."), consequences],
      confirm: `Turn ${word}`,
      danger: !on,
      action: () => api.switch(on),
    });
    if (!done) return;
    await reload({ moved: true });
    toast(`Memory is ${word}`);
  }

  const state = {
    type: "button",
    role: "switch",
    "aria-checked": String(agent.on),
    "aria-label": "Memory",
    onclick,
  };
  const aside = h(
    "div.cluster",
    agent.on ? badge("On", "good") : badge("Off", "warning"),
    h("button.switch", state),
  );
  const lead = agent.on
    ? "Returning customers are recognised, by this agent and all its children."
    : "Nothing is being remembered, recalled or shown.";
  return card({ title: "Memory", lead, aside, kind: "bare" });
}
