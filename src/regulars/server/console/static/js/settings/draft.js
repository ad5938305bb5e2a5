// An agent's definition while it is being edited. The service checks it; no rule is repeated here.

import { drafts } from "../api.js";
import { fromJson, toJson } from "../lib/http.js";

const PAUSE = 200;

// Unsaved drafts outlive their page, so a look at Try it or a new sign-in loses no work.
const unsaved = new Map();

addEventListener("beforeunload", (event) => unsaved.size > 0 && event.preventDefault());

/** The unsaved draft of this agent, or else a new one. Either way it has been checked. */
export async function openDraft(stored) {
  const draft = unsaved.get(stored.name) ?? new Draft(stored);
  draft.watchers = [];
  await draft.check();
  return draft;
}

class Draft {
  /** The service's last word on it: `problems`, `warnings` and `limits`. */
  verdict;
  watchers = [];
  #timer;
  #checks = 0;

  constructor({ definition, etag, owner }) {
    this.saved = definition;
    this.definition = fromJson(toJson(this.saved));
    this.etag = etag;
    this.readOnly = owner !== "console";
    this.storedParameters = new Set(this.definition.parameters);
  }

  get isChanged() {
    return toJson(this.definition) !== toJson(this.saved);
  }

  /** A limit that the draft itself sets. While its field holds no number, the saved one counts. */
  limit(key) {
    return Number.isInteger(this.definition[key]) ? this.definition[key] : this.saved[key];
  }

  /** Call `watcher` after every edit and every check, with which of the two it was. */
  watch(watcher) {
    this.watchers.push(watcher);
  }

  /** Say that `definition` was edited. It is checked when the typing pauses. */
  edited() {
    if (this.isChanged) unsaved.set(this.saved.name, this);
    else this.discard();
    this.#tell("edit");
    clearTimeout(this.#timer);
    // A check that fails now costs nothing: saving checks again, and reports it.
    this.#timer = setTimeout(() => this.check().catch(console.warn), PAUSE);
  }

  async check() {
    clearTimeout(this.#timer);
    const number = ++this.#checks;
    const verdict = await drafts.check(this.definition);
    if (number !== this.#checks) return;
    // What only a file may set is no problem in a file's own agent.
    this.verdict = this.readOnly ? { ...verdict, problems: [] } : verdict;
    this.#tell("check");
  }

  /** The settings that both this draft and `stored`, someone else's save, have changed in different ways. */
  clashesWith(stored) {
    const differs = (ours, key) => toJson(stored.definition[key]) !== toJson(ours[key]);
    return this.#changedKeys().filter((key) => differs(this.saved, key) && differs(this.definition, key));
  }

  /** Start from `stored`, and keep each setting that this draft has changed. */
  rebase(stored) {
    const mine = Object.fromEntries(this.#changedKeys().map((key) => [key, this.definition[key]]));
    const rebased = new Draft(stored);
    Object.assign(rebased.definition, mine);
    if (mine.parameters) rebased.storedParameters = this.storedParameters;
    if (rebased.isChanged) unsaved.set(this.saved.name, rebased);
    else this.discard();
  }

  #changedKeys() {
    return Object.keys(this.definition).filter(
      (key) => toJson(this.definition[key]) !== toJson(this.saved[key]),
    );
  }

  discard() {
    unsaved.delete(this.saved.name);
  }

  #tell(event) {
    for (const watcher of this.watchers) watcher(event);
  }
}
