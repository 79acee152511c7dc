// One user: what they said, and what they are recommended.

import { get, path, post } from "../api.js";
import { h } from "../dom.js";
import { count, number, percent, titleOf } from "../format.js";
import { interestSwitch } from "../parts/interest.js";
import { card, empty, heading } from "../parts/layout.js";
import { rankedList, SOURCES, TOP } from "../parts/ranked-list.js";
import { region, remembered } from "../parts/region.js";
import { Titles } from "../parts/titles.js";

const KINDS = ["ratings", "comparisons", "rankings"];
const LONGEST_PAGE = 10_000;
const FIRST_SHOWN = 14;
const MORE_SHOWN = 100;

const addressOf = (user) => `#/users?${new URLSearchParams({ id: user })}`;

export function userView(user) {
  if (!user) {
    const lead = "What someone said, what they are recommended, and why.";
    return [heading("Users", lead, lookUp(true)), region(examples).element];
  }
  const titles = new Titles();
  return [
    heading(`User ${user}`, "What they are recommended, how sure the model is, and why.", lookUp()),
    h("div.split", recommendations(user, titles), statements(user, titles)),
  ];
}

function lookUp(autofocus) {
  const id = h("input", {
    "aria-label": "User id",
    placeholder: "User id",
    required: true,
    autofocus,
  });
  function onsubmit(event) {
    event.preventDefault();
    location.hash = addressOf(id.value);
  }
  return h("form.inline", { onsubmit, role: "search" }, id, h("button", "Look up"));
}

async function examples() {
  const pages = await Promise.all(KINDS.map((kind) => get(kind, { n: 1000 })));
  const users = new Set(
    pages.flatMap((page, index) => page[KINDS[index]].map((said) => said.user)),
  );
  const links = [...users]
    .slice(0, 20)
    .map((user) => h("a.button", { href: addressOf(user) }, user));
  return card(
    { title: "Some of the first users" },
    links.length
      ? h("div.buttons", links)
      : empty("There are no users yet. ", h("a", { href: "#/upload" }, "Upload a file")),
  );
}

function recommendations(user, titles) {
  const interest = interestSwitch(() => list.refresh());
  const list = region(async () => {
    // In a body, since a browser would resolve an id such as ".." in a path.
    const reply = await post("recommend", { users: [user], top: TOP, ...interest.options() });
    const [{ memberships = [] }] = await Promise.all([
      get(path`ranking/${user}`, { n: 1 }).catch(() => ({})),
      titles.fetch(reply.items.flatMap((entry) => entry.because)),
    ]);
    const shares = memberships.map((share, index) => `cluster ${index + 1}: ${percent(share)}`);
    return [
      rankedList(reply.items, { titles }),
      h(
        "small",
        `${SOURCES[reply.source]}.`,
        shares.length > 1 && ` Chance of ${shares.join(", ")}.`,
      ),
    ];
  });
  return card({ title: "Recommended", tools: interest.element }, list.element);
}

function statements(user, titles) {
  const pagesOf = remembered(() =>
    Promise.all(KINDS.map((kind) => get(kind, { user, n: LONGEST_PAGE }))),
  );
  const shown = { Ratings: FIRST_SHOWN, Comparisons: FIRST_SHOWN, Ranking: FIRST_SHOWN };

  /** A card with the first of the entries, each drawn once the items that it names are known. */
  async function listCard(title, hint, entries, { itemsOf = () => [], draw }) {
    if (!entries.length) return null;
    const first = entries.slice(0, shown[title]);
    await titles.fetch(first.flatMap(itemsOf));
    const onclick = () => {
      shown[title] += MORE_SHOWN;
      said.refresh();
    };
    return card(
      { title, hint },
      h(
        "ul.rows",
        first.map((entry) => h("li", draw(entry))),
      ),
      first.length < entries.length && h("button.quiet", { onclick }, "Show more"),
    );
  }

  const said = region(async () => {
    const [rated, compared, ranked] = await pagesOf(user);
    const [{ items = [], top } = {}] = ranked.rankings;
    const places = items.map((item, index) => ({ item, place: index + 1 }));
    const best = rated.ratings.toSorted((a, b) => b.rating - a.rating);
    const cards = await Promise.all([
      listCard("Ratings", `${extent(best, rated.total, "rating")}, the highest first.`, best, {
        draw: (entry) => [h("span", titleOf(entry)), h("b.score", number(entry.rating, 3))],
      }),
      listCard(
        "Comparisons",
        `${extent(compared.comparisons, compared.total, "comparison")}.`,
        compared.comparisons,
        {
          itemsOf: ({ winner, loser }) => [winner, loser],
          draw: ({ winner, loser }) =>
            h("span", titles.get(winner), h("em", " over "), titles.get(loser)),
        },
      ),
      listCard(
        "Ranking",
        top ? "Places among all items." : "Only the order counts.",
        places.filter(({ item }) => item !== null),
        {
          itemsOf: ({ item }) => item,
          draw: ({ item, place }) => [h("span", titles.get(item)), h("b.score", place)],
        },
      ),
    ]);
    return cards.some(Boolean)
      ? cards
      : card({ title: "Ratings" }, empty("Nothing is stored for this user."));
  });
  return said.element;
}

const extent = (entries, total, noun) =>
  (entries.length < total ? `${number(entries.length)} of ` : "") + count(total, noun);
