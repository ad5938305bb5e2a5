// One request to the service, and its errors.

import { capitalised } from "./format.js";

/** Where the service is mounted. This file is at console/static/js/lib/ below it. */
export const ROOT = new URL("../../../../", import.meta.url);

/** `status` is 0 when there was no answer at all. */
export class Problem extends Error {
  constructor(status, detail) {
    super(capitalised(detail) + (/[.?]$/.test(detail) ? "" : "."));
    this.status = status;
  }
}

/**
 * With a `token`, the request carries that and no cookie.
 * @param {"GET" | "POST" | "PUT" | "DELETE"} method
 * @param {string} path
 * @param {{ body?: object, headers?: Record<string, string>, token?: string }} [options]
 */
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
  if (!response.ok)
    throw new Problem(response.status, answer?.detail ?? `the service answered ${response.status}`);
  return answer;
}

export function fromJson(text) {
  return JSON.parse(text, (_, value, { source } = {}) => {
    // JavaScript would round a long whole number, such as an account code.
    if (!Number.isSafeInteger(value) && /^-?\d+$/.test(source)) return BigInt(source);
    // A parameter may be named "constructor", which every ordinary object seems to hold.
    const isObject = typeof value === "object" && value !== null && !Array.isArray(value);
    return isObject ? Object.setPrototypeOf(value, null) : value;
  });
}

export function toJson(data, indent) {
  return JSON.stringify(
    data,
    (_, value) => (typeof value === "bigint" ? JSON.rawJSON(String(value)) : value),
    indent,
  );
}
