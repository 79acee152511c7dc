// One user: what they are recommended, and what they said.

import { get, getById } from "../api.js";
import { h } from "../dom.js";
import { count, date, KINDS, number, percent, titleOf } from "../format.js";
import { badge, card, heading, meter, problem, rows } from "../parts/layout.js";
import { paged } from "../parts/pages.js";
import { recommendations } from "../parts/recommendations.js";
import { region } from "../parts/region.js";
import { Titles } from "../parts/titles.js";
import { lookUp, userList } from "../parts/users.js";

const LONGEST_PAGE = 10_000;
const SHOWN = 12;

export function userView(user) {
  const all = h("a", { href: "#/users" }, "← All users");
  const top = heading(`User ${user}`, all, lookUp({ placeholder: "Another user's id" }).element);

  async function load() {
    const pages = await Promise.all(KINDS.map((kind) => get(kind, { user, n: LONGEST_PAGE })));
    if (pages.every((page) => page.total === 0)) {
      top.querySelector("h1").textContent = "No such user";
      return stranger(user);
    }
    const titles = new Titles();
    const [rated, did, compared, ranked] = pages;
    const picked = new Set(did.events.map((event) => event.item));
    const mark = ({ item }) => picked.has(item) && badge("plain", "picked before");
    return h(
      "div.split",
      recommendations(
        () => ({ users: [user] }),
        titles,
        () => mark,
      ).element,
      h(
        "div.stack",
        await clustersCard(user),
        rated.total > 0 && ratingsCard(rated),
        did.total > 0 && eventsCard(did),
        compared.total > 0 && comparisonsCard(compared, titles),
        ranked.rankings.map((ranking) => rankingCard(ranking, titles)),
      ),
    );
  }

  return [top, region(load).element];
}

const stranger = (user) => [
  problem(`Nothing is stored under the id “${user}”. The API would give it a stranger's list.`),
  card({ title: "Similar ids" }, userList(() => user.trim()).element),
];

async function clustersCard(user) {
  const { memberships } = await getById("ranking", user, { n: 1 });
  if (memberships.length < 2) return null;
  return card(
    { title: "Cluster", hint: "The chance that they belong to each." },
    rows(memberships, (share, index) => [
      h("span", `Cluster ${index + 1}`),
      meter(percent(share), share),
    ]),
  );
}

/** `prepare` fetches what the entries of a page need before they can be drawn. */
function listCard(about, entries, draw, prepare = () => {}) {
  const list = paged(SHOWN, async ({ n, offset }) => {
    const page = entries.slice(offset, offset + n);
    await prepare(page);
    return { content: rows(page, draw), total: entries.length };
  });
  return card(about, list.element);
}

const extent = (entries, total, noun) =>
  (entries.length < total ? `${number(entries.length)} of ` : "") + count(total, noun);

const newestFirst = (entries) =>
  entries.toSorted((a, b) => new Date(b.timestamp) - new Date(a.timestamp));

const ratingsCard = ({ ratings, total }) =>
  listCard(
    { title: "Ratings", hint: `${extent(ratings, total, "rating")}, the highest first.` },
    ratings.toSorted((a, b) => b.rating - a.rating),
    (entry) => [h("span", titleOf(entry)), h("b.score", number(entry.rating, 3))],
  );

const eventsCard = ({ events, total }) =>
  listCard(
    { title: "Events", hint: `${extent(events, total, "event")}, the newest first.` },
    newestFirst(events),
    (entry) => [
      h("span", titleOf(entry), h("small", date(entry.timestamp))),
      entry.type && h("b.score", entry.type),
    ],
  );

const comparisonsCard = ({ comparisons, total }, titles) =>
  listCard(
    { title: "Comparisons", hint: `${extent(comparisons, total, "vote")}, the newest first.` },
    newestFirst(comparisons),
    ({ winner, loser, tie }) =>
      h("span", titles.get(winner), h("em", tie ? " ties with " : " over "), titles.get(loser)),
    (page) => titles.fetch(page.flatMap(({ winner, loser }) => [winner, loser])),
  );

function rankingCard({ items, top }, titles) {
  let taken = 0;
  const places = items.flatMap((tier) => {
    const place = taken + 1;
    const tied = [tier].flat();
    taken += tied.length;
    return tier === null ? [] : tied.map((item) => ({ item, place }));
  });
  return listCard(
    { title: "Ranking", hint: top ? "Places among all items." : "Only the order counts." },
    places,
    ({ item, place }) => [h("span", titles.get(item)), h("b.score", place)],
    (page) => titles.fetch(page.map(({ item }) => item)),
  );
}
