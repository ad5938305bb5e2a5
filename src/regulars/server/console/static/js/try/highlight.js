// Marks each quote in the messages. Quotes may overlap, so one mark can stand for several.

import { h } from "../lib/dom.js";

/** For each message, its text as strings and marks; and for each quote, the marks that make it up. */
export function highlight(messages, quotes) {
  const marks = new Map(quotes.map((quote) => [quote, []]));
  const places = [...marks.keys()].filter(Boolean).flatMap((quote) => locate(quote, messages));
  const texts = messages.map((message) => {
    const spans = places.filter((place) => place.message === message);
    const edges = new Set([0, message.text.length, ...spans.flatMap(({ start, end }) => [start, end])]);
    const cuts = [...edges].sort((a, b) => a - b);
    return cuts.slice(1).map((to, index) => {
      const from = cuts[index];
      const covering = spans.filter(({ start, end }) => start <= from && to <= end);
      if (covering.length === 0) return message.text.slice(from, to);
      const mark = h("mark", message.text.slice(from, to));
      for (const { quote } of covering) marks.get(quote).push(mark);
      return mark;
    });
  });
  return { texts, marks };
}

/** Where the customer says it, or failing that the agent. */
function locate(quote, messages) {
  const holders = messages.filter(({ text }) => text.includes(quote));
  const message = holders.find(({ role }) => role === "customer") ?? holders[0];
  if (!message) return [];
  const start = message.text.indexOf(quote);
  return [{ quote, message, start, end: start + quote.length }];
}
