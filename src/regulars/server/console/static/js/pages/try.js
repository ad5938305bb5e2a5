// Try it: paste or upload a conversation, and see what would be remembered. Nothing is stored.

import { agentApi } from "../api.js";
import { h } from "../lib/dom.js";
import { Problem } from "../lib/http.js";
import { readingOptions } from "../try/options.js";
import { results } from "../try/results.js";
import { button, field } from "../ui/controls.js";
import { load, pageHeader } from "../ui/surfaces.js";

// Well past the service's own limit. This only spares the browser from reading such a file.
const MAX_FILE_BYTES = 16_000_000;

const EXAMPLE = `Agent: Thanks for calling. Who am I speaking with?
Customer: Hello, my name is Priya Raman. I'm a silver member.
Customer: I'd like a refund for the kettle, it leaks. The order number is 55120874.
Agent: I'm sorry about that. I've passed it to our billing team, and they will get back to you by Friday.
Customer: Thank you. Please email me rather than calling.`;

export function tryPage({ agent }) {
  const text = h("textarea.pasted", { required: true, dir: "auto", placeholder: "Customer: …\nAgent: …" });
  const file = h("input", { type: "file", hidden: true, onchange: upload });
  const options = readingOptions();
  const region = h("div.stack");

  async function extract(read) {
    const build = async () => {
      const transcript = { ...(await read()), options: options.values() };
      const trial = await agentApi(agent.name).try(transcript);
      if (trial.problems.length > 0) options.element.open = true; // most problems name one of them
      return results(trial, agent);
    };
    await load(region, build, { label: "Reading the conversation. The first time, the model has to load…" });
    region.querySelector("h2")?.focus();
  }

  function upload() {
    const [chosen] = file.files;
    file.value = ""; // so that the same file can be chosen again, with other options
    if (chosen) extract(async () => ({ data: await base64(chosen), filename: chosen.name }));
  }

  function onsubmit(event) {
    event.preventDefault();
    extract(() => ({ text: text.value }));
  }

  function useExample() {
    text.value = EXAMPLE;
    form.requestSubmit();
  }

  const hint =
    "Lines that start with a speaker, or any transcript format that Regulars reads, such as JSON or CSV.";
  const form = h(
    "form.card.stack",
    { onsubmit },
    field("Conversation", text, { hint }),
    options.element,
    h(
      "div.cluster",
      h("button.button.primary", "Extract"),
      button({ label: "Upload a file", symbol: "upload" }, () => file.click()),
      button({ label: "Use an example", kind: "quiet" }, useExample),
      file,
    ),
  );
  const header = pageHeader("Try it", "See what a conversation would leave in memory. Nothing is stored.");
  return h("div.stack", header, form, region);
}

/** The bytes go as they are, since only the service knows how each format is encoded. */
function base64(file) {
  if (file.size > MAX_FILE_BYTES) throw new Problem(413, "that file is too large to try; use a part of it");
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split("base64,")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}
