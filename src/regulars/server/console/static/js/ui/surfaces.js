// Cards, notices, toasts, and what stands in for content that is absent, on its way or failed.

import { fill, h, uniqueId } from "../lib/dom.js";
import { icon } from "./icons.js";

export function pageHeader(title, lead, ...actions) {
  return h(
    "header.page-header",
    h("div", h("h1", { tabindex: -1 }, title), h("p.muted", lead)),
    h("div.cluster", actions),
  );
}

/** @param {{ title: string, lead?: string, aside?: Node | false, kind?: string }} header */
export function card({ title, lead, aside, kind = "" }, ...content) {
  const id = uniqueId();
  const heading = h("div", h("h2", { id, tabindex: -1 }, title), lead && h("p.hint", lead));
  return h(`section.card.${kind}`, { "aria-labelledby": id }, h("header", heading, aside), content);
}

/** `tone` is "good", "warning", "danger" or nothing. */
export function badge(text, tone = "") {
  return h(`span.badge.${tone}`, text);
}

export function notice(content, { tone = "", symbol = tone ? "alert" : "info" } = {}) {
  return h(`div.notice.${tone}`, { role: tone === "danger" && "alert" }, icon(symbol), h("div", content));
}

export function empty(symbol, title, text, ...actions) {
  return h("div.card.empty", icon(symbol), h("h2", { tabindex: -1 }, title), text && h("p", text), actions);
}

export function bullets(lines) {
  const item = (line) => h("li", h("p.said", h("bdi", line)));
  return h("ul.bullets", lines.map(item));
}

export function toast(text, tone = "") {
  const element = document.getElementById("toasts").appendChild(h(`p.${tone}`, text));
  setTimeout(() => element.remove(), tone ? 8000 : 3500);
}

const latest = new WeakMap();

/**
 * Fill `region` with what `build` resolves to, or with its error and a way to try again.
 * Of overlapping loads the last one wins, so a slow answer never shows the wrong customer.
 * With `keep`, the old content stays until the new is there.
 */
export async function load(region, build, { keep = false, label = "Loading…" } = {}) {
  const ticket = Symbol();
  latest.set(region, ticket);
  if (!keep)
    fill(region, h("div.card.loading", { role: "status" }, h("p.muted", label), h("i"), h("i"), h("i")));
  let content;
  try {
    content = await build();
  } catch (error) {
    content = failure(error, () => load(region, build, { label }));
  }
  if (latest.get(region) === ticket) fill(region, content);
}

/** Show `content` now, in place of whatever `region` holds or is loading. */
export function replace(region, content) {
  latest.delete(region);
  fill(region, content);
}

function failure(error, retry) {
  // A refusal would be repeated; only a fault of the service or the network can pass.
  const refused = error.status >= 400 && error.status < 500 && error.status !== 429;
  const again = !refused && h("button.button", { type: "button", onclick: retry }, "Try again");
  const view = empty("alert", refused ? "That can’t be used" : "That didn’t load", error.message, again);
  view.role = "alert";
  return view;
}
