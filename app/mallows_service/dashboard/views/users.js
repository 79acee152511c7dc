// Browse and search the users.

import { card, heading } from "../parts/layout.js";
import { lookUp, userList } from "../parts/users.js";

export function usersView(query) {
  const { element, input } = lookUp({
    value: query.get("q"),
    placeholder: "Search by id",
    autofocus: true,
    oninput() {
      // In the address, so that Back returns to these matches.
      history.replaceState(null, "", `#/users?${new URLSearchParams({ q: input.value })}`);
      list.rewind();
    },
  });
  const list = userList(() => input.value.trim());
  return [
    heading("Users", "What someone said, what they are recommended, and why."),
    card({ title: "Find a user", tools: element }, list.element),
  ];
}
