// Numbers, times and values as a person reads them.

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const relativeTime = new Intl.RelativeTimeFormat("en");
const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const dateAlone = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });

/** "3 days ago" or "in 2 hours". */
export function relative(time) {
  const ahead = Date.parse(time) - Date.now();
  if (Math.abs(ahead) < MINUTE) return ahead > 0 ? "within a minute" : "just now";
  if (Math.abs(ahead) < HOUR) return relativeTime.format(Math.trunc(ahead / MINUTE), "minute");
  if (Math.abs(ahead) < DAY) return relativeTime.format(Math.trunc(ahead / HOUR), "hour");
  return relativeTime.format(Math.round(ahead / DAY), "day");
}

/** In the reader's own locale and time zone. */
export function exact(time) {
  return dateAndTime.format(new Date(time));
}

/** A YYYY-MM-DD date, which is the same day wherever the reader is. */
export function day(date) {
  return dateAlone.format(new Date(date));
}

/** "1 day" or "1,200 days". */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function shownValue(value) {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  return String(value);
}

/** Only a plain first word gains a capital. "iPhone", "ab-123" and "maxValues:" stay as they are. */
export function capitalised(text) {
  return text.replace(/^\p{Ll}(?=[\p{Ll}'’]*(\s|$))/u, (letter) => letter.toUpperCase());
}

/** The first letter. In Thai that is the consonant, even when a vowel is written before it. */
export function initial(name) {
  return name.match(/(?![เ-ไ])\p{L}/u)?.[0].toUpperCase();
}

/** The variable that a parameter's name gives, without its slash. */
export function variableOf(name) {
  return name.replace(/\s/g, "");
}
