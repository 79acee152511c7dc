// Finding users.

import { get } from "../api.js";
import { h } from "../dom.js";
import { count, KINDS } from "../format.js";
import { empty } from "./layout.js";
import { paged } from "./pages.js";

const PAGE = 48;
const LONGEST_ID = 255;

const addressOf = (user) => `#/users?${new URLSearchParams({ id: user })}`;

/** A box for an id. Enter opens that user; spaces at the ends count only if some id has them. */
export function lookUp(attributes) {
  const input = h("input", {
    type: "search",
    "aria-label": "User id",
    maxlength: LONGEST_ID,
    required: true,
    ...attributes,
  });
  async function onsubmit(event) {
    event.preventDefault();
    const typed = input.value;
    const isExact = typed !== typed.trim() && (await exists(typed).catch(() => false));
    location.hash = addressOf(isExact ? typed : typed.trim());
  }
  const element = h("form.inline", { onsubmit, role: "search" }, input, h("button", "Look up"));
  return { element, input };
}

async function exists(user) {
  const pages = await Promise.all(KINDS.map((kind) => get(kind, { user, n: 1 })));
  return pages.some((page) => page.total > 0);
}

/** The users whose ids hold `words()`. */
export const userList = (words) =>
  paged(PAGE, async (page) => {
    const q = words();
    const { users, total } = await get("users", { q, ...page });
    const none = q
      ? empty(`No user's id holds “${q}”.`)
      : empty("There are no users yet. ", h("a", { href: "#/upload" }, "Upload a file"));
    return { content: users.length ? h("ul.users", users.map(userLink)) : none, total };
  });

function userLink(user) {
  const said = KINDS.filter((kind) => user[kind]).map((kind) =>
    count(user[kind], kind.slice(0, -1)),
  );
  const link = h("a", { href: addressOf(user.user) }, user.user);
  return h("li", link, h("small", said.join(", ") || "Nothing stored"));
}
