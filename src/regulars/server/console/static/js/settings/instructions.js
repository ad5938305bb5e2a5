// The instructions of the root agent and its children, beside a preview.

import { drafts } from "../api.js";
import { fill, h } from "../lib/dom.js";
import { capitalised } from "../lib/format.js";
import { button, field, segments } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { card, load, notice } from "../ui/surfaces.js";
import { bind } from "./fields.js";
import { withPicker } from "./picker.js";

const SAMPLES = [
  ["known", "Returning customer"],
  ["new", "New customer"],
];

export function instructionsCard(draft) {
  const root = draft.definition;
  const tabs = h("div.cluster.spread");
  const actions = h("div.cluster");
  const editor = h("div");
  const warnings = h("div.stack.tight");
  const preview = h("div.preview", { tabindex: 0, role: "group", "aria-label": "Preview" });
  let current = root;
  let sample = "known";

  function showTabs() {
    const choices = [...family(root)].map(({ agent, parent }) => {
      const isGrandchild = parent && parent !== root;
      return [agent, isGrandchild ? `${parent.name} › ${agent.name}` : agent.name];
    });
    fill(tabs, segments("Root or child", choices, current, choose), !draft.readOnly && actions);
  }

  function choose(agent) {
    current = agent;
    showEditor();
    showPreview();
  }

  function showEditor() {
    const action = (label, symbol, run) => button({ label, symbol, kind: "quiet.small" }, run);
    const ofChild = [action("Rename", "edit", renameChild), action("Remove", "trash", removeChild)];
    fill(actions, action("Add child", "plus", addChild), current !== root && ofChild);

    const textarea = h("textarea.instructions", { spellcheck: "false" }, current.instructions ?? "");
    bind(draft, textarea, { target: current, key: "instructions" });
    const content = withPicker(textarea, root.parameters);
    const hint = draft.readOnly ? "" : "Type / to put in a variable.";
    fill(editor, field(`Instructions of ${current.name}`, textarea, { hint, content }));
  }

  function showPreview() {
    const { problems, warnings: found } = draft.verdict;
    fill(
      warnings,
      found.map(({ message }) => notice(capitalised(message), { tone: "warning" })),
    );
    warnings.hidden = found.length === 0;
    const build = async () => {
      if (problems.length > 0) return h("span.muted", "The preview comes back once the problems are fixed.");
      const { instructions } = await drafts.render(root, current === root ? undefined : current.name, sample);
      return instructions.trim() || h("span.muted", "There are no instructions yet.");
    };
    load(preview, build, { keep: true });
  }

  async function addChild() {
    const name = await askName(`Add a child of ${current.name}`, "", "Add");
    if (!name) return;
    const child = { name, instructions: "" };
    current.children = [...(current.children ?? []), child];
    restructured(child);
  }

  async function renameChild() {
    current.name = (await askName("Rename this child", current.name, "Rename")) || current.name;
    restructured(current);
  }

  async function removeChild() {
    const content = h("p", "Its instructions and its own children go with it when you save.");
    if (!(await ask({ title: `Remove ${current.name}?`, content, confirm: "Remove", danger: true }))) return;
    const { parent } = [...family(root)].find(({ agent }) => agent === current);
    parent.children = parent.children.filter((child) => child !== current);
    restructured(parent);
  }

  function restructured(agent) {
    current = agent;
    showTabs();
    showEditor();
    editor.querySelector("textarea").focus();
    draft.edited();
  }

  showTabs();
  choose(root);
  draft.watch((event) => event === "check" && showPreview());
  const samples = segments("Preview for", SAMPLES, sample, (chosen) => {
    sample = chosen;
    showPreview();
  });
  const lead = "The root agent and every child share one memory, and use it through variables.";
  const previewPane = h("div.field.preview-pane", h("h3", "Preview"), preview, samples);
  return card(
    { title: "Instructions", lead },
    h("div.stack", tabs, h("div.columns", editor, previewPane), warnings),
  );
}

function* family(agent, parent) {
  yield { agent, parent };
  for (const child of agent.children ?? []) yield* family(child, agent);
}

async function askName(title, value, confirm) {
  const input = h("input", { value, required: true, autocomplete: "off" });
  return (await ask({ title, content: field("Name", input), confirm })) && input.value.trim();
}
