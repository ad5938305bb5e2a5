// Try it: paste or upload a conversation, and see what would be remembered. Nothing is stored.

import { agentApi, listLlms } from "../api.js";
import { fill, h } from "../lib/dom.js";
import { Problem } from "../lib/http.js";
import { readingOptions } from "../try/options.js";
import { inPageWords, TOO_LARGE, whyUnreadable } from "../try/problems.js";
import { results } from "../try/results.js";
import { button, field, select } from "../ui/controls.js";
import { load, pageHeader } from "../ui/surfaces.js";

const EXAMPLE = `Agent: Thanks for calling. Who am I speaking with?
Customer: Hello, my name is Priya Raman. I'm a silver member.
Customer: I'd like a refund for the kettle, it leaks. The order number is 55120874.
Agent: I'm sorry about that. I've passed it to our billing team, and they will get back to you by Friday.
Customer: Thank you. Please email me rather than calling.`;
const LOCAL = { title: "the local model", llm: null };
const LOADING = "Reading the conversation. The first time, the model has to load…";

// The form outlives its page, so that a maker can change Settings and try the same conversation again.
let kept = null;

export function tryPage({ key, agent }) {
  if (kept?.key !== key.id) kept = { key: key.id, ...trialForm() };
  const { form, options, read, comparison } = kept;
  const own = { title: agent.llm ?? LOCAL.title };
  const region = h("div.stack");
  let others = [];

  async function build() {
    const transcript = { ...(await read()), options: options.values() };
    const other = others.find(({ title }) => title === comparison.querySelector("select")?.value);
    const tries = (other ? [own, other] : [own]).map(async ({ title, llm }) => ({
      title,
      ...(await agentApi(agent.name).try({ ...transcript, llm })),
    }));
    const trials = await Promise.all(tries).catch((error) => {
      throw new Problem(error.status, error.status === 413 ? TOO_LARGE : inPageWords(error.message));
    });
    if (trials[0].problems.length > 0) options.offer(trials[0].outline);
    return results(trials, agent);
  }

  async function offerComparison() {
    const llms = (await listLlms()).map(({ name }) => ({ title: name, llm: name }));
    others = [LOCAL, ...llms].filter(({ title }) => title !== own.title);
    const choices = [["", "Nothing"], ...others.map(({ title }) => [title, title])];
    const choice = select(choices, comparison.querySelector("select")?.value);
    const hint = `This agent uses ${own.title}. An LLM is sent the text, with its secrets removed.`;
    fill(comparison, field("Compare with", choice, { hint })).hidden = others.length === 0;
  }

  form.onsubmit = async (event) => {
    event.preventDefault();
    await load(region, build, { label: LOADING });
    const alert = region.querySelector(":scope > [role=alert]");
    alert?.scrollIntoView({ block: "nearest" });
    (alert ?? region).querySelector("h2")?.focus();
  };
  offerComparison().catch(console.warn);
  const header = pageHeader("Try it", "See what a conversation would leave in memory. Nothing is stored.");
  return h("div.stack", header, form, region);
}

/** Extract runs the file while there is one, and the pasted text waits behind it. */
function trialForm() {
  const text = h("textarea.pasted", { required: true, dir: "auto", placeholder: "Customer: …\nAgent: …" });
  const hint =
    "Lines that start with a speaker, or any transcript format that Regulars reads, such as JSON or CSV.";
  const pasted = field("Conversation", text, { hint });
  const source = h("div", pasted);
  const picker = h("input", { type: "file", hidden: true, onchange: upload });
  const options = readingOptions();
  const comparison = h("div.comparison", { hidden: true });
  let file = null;

  function use(chosen) {
    file = chosen;
    options.withdraw();
    const back = button({ label: "Use pasted text instead", kind: "quiet.small" }, () => {
      use(null);
      text.focus();
    });
    fill(
      source,
      file ? h("div.cluster.spread.upload", h("p.said", "File: ", h("b", file.name)), back) : pasted,
    );
  }

  function upload() {
    const [chosen] = picker.files;
    picker.value = ""; // so that the same file can be chosen again, after it has been mended
    if (!chosen) return;
    use(chosen);
    form.requestSubmit();
  }

  function useExample() {
    use(null);
    text.value = EXAMPLE;
    form.requestSubmit();
  }

  const form = h(
    "form.card.stack",
    source,
    options.element,
    comparison,
    h(
      "div.cluster",
      h("button.button.primary", "Extract"),
      button({ label: "Upload a file", symbol: "upload" }, () => picker.click()),
      button({ label: "Use an example", kind: "quiet" }, useExample),
      picker,
    ),
  );
  const read = async () => (file ? { data: await base64(file), filename: file.name } : { text: text.value });
  return { form, options, read, comparison };
}

/** The bytes go as they are, since only the service knows how each format is encoded. */
function base64(file) {
  const reason = whyUnreadable(file);
  if (reason) throw new Problem(400, reason);
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split("base64,")[1] ?? "");
    reader.onerror = () => reject(new Problem(400, "that file has changed or moved; upload it again"));
    reader.readAsDataURL(file);
  });
}
