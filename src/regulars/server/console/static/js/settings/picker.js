// The list of variables that opens in a textarea when "/" is typed.

import { fill, h, uniqueId } from "../lib/dom.js";
import { variableOf } from "../lib/format.js";

// Not inside a URL or a path. Thai has no spaces between words, so any other letter may come before it.
const TYPED = /(?<![\w/:.\\~À-ɏ])\/([\p{L}\p{M}\p{N}_]*)$/u;
const REST_OF_WORD = /^[\wÀ-ɏ]*/;
const LOOK_BACK = 100;
const BUILT_INS = new Map([
  ["customerName", "Their name"],
  ["pastOpenIntentList", "What is still open"],
  ["pastConversationSummary", "Recent conversations"],
]);

/** Returns the textarea in a wrapper that holds the list. `parameters` may change while it is in use. */
export function withPicker(textarea, parameters) {
  const list = h("ul.picker", { id: uniqueId(), role: "listbox", "aria-label": "Variables", hidden: true });
  const mirror = h("div.mirror", { "aria-hidden": "true" });
  let matches = [];
  let active = 0;

  function typed() {
    const caret = textarea.selectionEnd;
    return TYPED.exec(textarea.value.slice(Math.max(caret - LOOK_BACK, 0), caret));
  }

  const variables = () =>
    [...BUILT_INS.keys(), ...parameters.map(({ name }) => variableOf(name))].filter(Boolean);

  function offer(names, chosen = 0) {
    [matches, active] = [names, chosen];
    fill(list, matches.map(option)).hidden = matches.length === 0;
    const current = list.children[active];
    if (current) textarea.setAttribute("aria-activedescendant", current.id);
    else textarea.removeAttribute("aria-activedescendant");
    current?.scrollIntoView({ block: "nearest" });
  }

  function option(name, index) {
    const attributes = {
      id: uniqueId(),
      role: "option",
      "aria-selected": String(index === active),
      onclick: () => insert(name), // not on pointerdown, with which a finger also starts to scroll
    };
    return h("li", attributes, h("code", `/${name}`), h("span.hint", BUILT_INS.get(name) ?? "Parameter"));
  }

  function insert(name) {
    const [caret, [slashed, start]] = [textarea.selectionEnd, typed()];
    const [rest] = REST_OF_WORD.exec(textarea.value.slice(caret, caret + LOOK_BACK));
    // The rest of a variable is replaced. Any other word is kept, and set apart so that both still read.
    const isReplaced = variables().includes(start + rest) || (start !== "" && name.endsWith(rest));
    textarea.setSelectionRange(caret - slashed.length, caret + (isReplaced ? rest.length : 0));
    // Unlike setting the value, this is a step that Ctrl+Z can undo.
    document.execCommand("insertText", false, `/${name}${rest && !isReplaced ? " " : ""}`);
    offer([]);
  }

  /** A textarea does not say where its caret is, so the text before it is laid out again, unseen. */
  function moveToCaret() {
    const caret = h("span", "/");
    fill(mirror, textarea.value.slice(0, textarea.selectionEnd - typed()[0].length), caret);
    list.style.top = `${caret.offsetTop + caret.offsetHeight - textarea.scrollTop + 4}px`;
    list.style.setProperty("--caret", `${caret.offsetLeft}px`);
    fill(mirror);
  }

  textarea.addEventListener("input", ({ inputType }) => {
    const wanted = typed()?.[1];
    if (wanted === undefined || inputType?.startsWith("history")) return offer([]);
    moveToCaret();
    const names = variables().filter((name) => name.toLowerCase().includes(wanted.toLowerCase()));
    offer(names.length === 1 && names[0] === wanted ? [] : names); // once it is typed out, Enter is Enter
  });

  textarea.addEventListener("keydown", (event) => {
    if (matches.length === 0 || event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: matches.length - 1 }[event.key];
    if (step !== undefined) offer(matches, (active + step) % matches.length);
    else if (event.key === "Enter" || event.key === "Tab") insert(matches[active]);
    else if (event.key === "Escape") offer([]);
    else if (/^(Arrow|Home|End|Page)/.test(event.key)) return offer([]);
    else return;
    event.preventDefault();
  });

  for (const event of ["blur", "pointerdown"]) textarea.addEventListener(event, () => offer([]));
  list.addEventListener("mousedown", (event) => event.preventDefault()); // the textarea keeps the focus
  textarea.setAttribute("aria-autocomplete", "list");
  textarea.setAttribute("aria-controls", list.id);
  return h("div.with-picker", textarea, mirror, list);
}
