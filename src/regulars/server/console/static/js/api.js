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

export const listLlms = () => call("GET", "v1/llms");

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
    isOn: async () => (await call("GET", `${path}/switch`)).on,
    switch: (on) => call("PUT", `${path}/switch`, { on, confirm: true }),
    try: (transcript) => call("POST", `${path}/try`, transcript),
    overview: (days) => call("GET", `${path}/overview?days=${days}`),
    promises: (days, limit) => call("GET", `${path}/promises?days=${days}&limit=${limit}`),
    platforms: () => call("GET", `${path}/platforms`),
    failed: () => call("GET", `${path}/queue?state=failed`),
    retry: (id) => call("POST", `${path}/queue/${id}/retry`),
    audit: (query) => call("POST", `${path}/audit`, query),
  };
}

/** The changes that the desk and the panel both make, each through its own `post`. */
function changesThrough(post) {
  return {
    correct: (correction) => post("correct", correction),
    closeRequest: (intent) => post("close-intent", { intent }),
    addNote: (text) => post("notes", { text }),
    reword: (item, value) => post("reword", { item, value }),
    remove: (item) => post("remove", { item }),
    forgetConversation: (conversation) => post("forget-conversation", { conversation, confirm: true }),
    unlink: (channel, user, contactId) => post("unlink", { channel, user, contactId }),
  };
}

export function customerApi(agent, who) {
  const post = (route, fields) => call("POST", `${pathOf(agent)}/${route}`, { ...who, ...fields });
  return {
    ...changesThrough(post),
    profile: () => post("profile"),
    optOut: () => post("opt-out"),
    optIn: () => post("opt-in"),
    export: () => post("export"),
    forget: () => post("forget", { confirm: true }),
    // The desk sees the whole file, and hands that over.
    panelLink: () => post("panels", { authenticated: true }),
    audit: (query) => agentApi(agent).audit({ ...query, customer: who }),
  };
}

/** `onEnded` is told the status with which the service refused the token for good. */
export function panelApi(token, onEnded) {
  async function send(method, route, body) {
    try {
      return await request(method, `v1/panel${route}`, { token, body });
    } catch (error) {
      if (error.status === 401 || error.status === 410) onEnded(error.status);
      throw error;
    }
  }
  return {
    ...changesThrough((route, body) => send("POST", `/${route}`, body)),
    open: () => send("GET", ""),
    status: () => send("GET", "/status"),
  };
}
