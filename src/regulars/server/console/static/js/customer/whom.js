// Names a customer in a line, so that every question and answer says whom it is about.

import { channelName } from "./evidence.js";

/** Such as "contact C-7, phone +14155550123". It takes a profile, a receipt or an export. */
export function identitiesOf({ contactId, channels }) {
  const ids = channels.map(({ channel, user }) => `${channelName(channel).toLowerCase()} ${user}`);
  if (contactId) ids.unshift(`contact ${contactId}`);
  return ids.length > 4 ? `${ids.slice(0, 3).join(", ")} and ${ids.length - 3} more` : ids.join(", ");
}

/** `searched` is how they were looked up, which is all that is known of them while memory is off. */
export function whom(profile, searched) {
  const asked = searched && { contactId: searched.contactId, channels: searched.user ? [searched] : [] };
  const ids = identitiesOf(profile) || (asked && identitiesOf(asked));
  return [profile.context.customerName, ids].filter(Boolean).join(" · ");
}
