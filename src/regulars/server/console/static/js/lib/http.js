// One request to the service, and its errors.

/** Where the service is mounted. This file is at console/static/js/lib/ below it. */
export const ROOT = new URL("../../../../", import.meta.url);

/** `status` is 0 when there was no answer at all. */
export class Problem extends Error {
  constructor(status, detail) {
    super(detail.charAt(0).toUpperCase() + detail.slice(1) + (/[.?]$/.test(detail) ? "" : "."));
    this.status = status;
  }
}

/** With a `token`, the request carries that and no cookie. */
export async function request(method, path, { body, headers, token } = {}) {
  let response, text;
  try {
    response = await fetch(new URL(path, ROOT), {
      method,
      body: body && toJson(body),
      cache: "no-store",
      credentials: token ? "omit" : "same-origin",
      headers: {
        ...(body && { "Content-Type": "application/json" }),
        ...(token ? { Authorization: `Bearer ${token}` } : { "X-Requested-With": "console" }),
        ...headers,
      },
    });
    text = await response.text();
  } catch {
    throw new Problem(0, "the service can’t be reached");
  }
  const answer = text && response.headers.get("Content-Type")?.includes("json") ? fromJson(text) : null;
  if (!response.ok) throw new Problem(response.status, answer?.detail ?? `the service answered ${response.status}`);
  return answer;
}

// JavaScript would round a long whole number, such as an account code, so those are kept as BigInt.

export function fromJson(text) {
  const isLong = (value, source) => !Number.isSafeInteger(value) && /^-?\d+$/.test(source);
  return JSON.parse(text, (_, value, context) => (isLong(value, context?.source) ? BigInt(context.source) : value));
}

export function toJson(data, indent) {
  return JSON.stringify(data, (_, value) => (typeof value === "bigint" ? JSON.rawJSON(String(value)) : value), indent);
}
