// The desk's last search. It outlasts a reload, but not the tab or the sign-in, and is in no address.

const NAME = "regulars.search";

export function keepSearch(key, agent, who) {
  sessionStorage.setItem(NAME, JSON.stringify({ key: key.id, agent: agent.name, who }));
}

export function lastSearch(key, agent) {
  const kept = JSON.parse(sessionStorage.getItem(NAME));
  return kept?.key === key.id && kept.agent === agent.name ? kept.who : null;
}

export function clearSearch() {
  sessionStorage.removeItem(NAME);
}
