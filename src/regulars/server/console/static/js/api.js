// The routes that the console uses, as listed in docs/reference/http.md.

import { request } from "./lib/http.js";

/** Fires "ended" when the service no longer accepts the session's cookie. */
export const sessionEvents = new EventTarget();

async function call(method, path, body, headers) {
  try {
    return await request(method, path, { body, headers });
  } catch (error) {
    if (error.status === 401) sessionEvents.dispatchEvent(new Event("ended"));
    throw error;
  }
}

export const session = {
  start: (secret) => request("POST", "v1/session", { body: { secret } }),
  current: () => request("GET", "v1/session"),
  end: () => call("DELETE", "v1/session"),
};

export const listAgents = () => call("GET", "v1/agents");

export const drafts = {
  check: (definition) => call("POST", "v1/drafts/check", { definition }),
  render: (definition, child, sample) => call("POST", "v1/drafts/render", { definition, child, sample }),
};

const pathOf = (agent) => `v1/agents/${encodeURIComponent(agent)}`;

export function agentApi(agent) {
  const path = pathOf(agent);
  return {
    read: () => call("GET", path),
    create: (definition) => call("PUT", path, { definition }, { "If-None-Match": "*" }),
    save: (definition, etag) => call("PUT", path, { definition }, { "If-Match": etag }),
    delete: (etag) => call("DELETE", path, undefined, { "If-Match": etag }),
    switch: (on) => call("PUT", `${path}/switch`, { on, confirm: true }),
    try: (transcript) => call("POST", `${path}/try`, transcript),
    overview: (days) => call("GET", `${path}/overview?days=${days}`),
    failed: () => call("GET", `${path}/queue?state=failed`),
    retry: (id) => call("POST", `${path}/queue/${id}/retry`),
    audit: (query) => call("POST", `${path}/audit`, query),
  };
}

export function customerApi(agent, who) {
  const post = (route, fields) => call("POST", `${pathOf(agent)}/${route}`, { ...who, ...fields });
  return {
    profile: () => post("profile"),
    correct: (correction) => post("correct", correction),
    closeIntent: (intent) => post("close-intent", { intent }),
    optOut: () => post("opt-out"),
    optIn: () => post("opt-in"),
    export: () => post("export"),
    forget: () => post("forget", { confirm: true }),
    panelLink: () => post("panels"),
    audit: (query) => agentApi(agent).audit({ ...query, customer: who }),
  };
}

export function panelApi(token) {
  return {
    open: () => request("GET", "v1/panel", { token }),
    correct: (body) => request("POST", "v1/panel/correct", { token, body }),
    closeIntent: (intent) => request("POST", "v1/panel/close-intent", { token, body: { intent } }),
  };
}
