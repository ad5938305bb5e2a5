// The page and the agent, as the address's fragment holds them. No customer ever goes there.

export function addressOf(page, agent) {
  return `#${new URLSearchParams({ page, agent })}`;
}

export function currentAddress() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}
