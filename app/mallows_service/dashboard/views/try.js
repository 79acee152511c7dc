// Be a new visitor: rate and compare items, and watch the list follow. Nothing is stored.

import { get, post } from "../api.js";
import { h, patch } from "../dom.js";
import { percent, titleOf } from "../format.js";
import { interestSwitch } from "../parts/interest.js";
import { badge, card, empty, heading } from "../parts/layout.js";
import { rankedList, SOURCES, TOP } from "../parts/ranked-list.js";
import { region, remembered } from "../parts/region.js";
import { Titles } from "../parts/titles.js";
import { Visitor } from "../parts/visitor.js";

const STARS = [1, 2, 3, 4, 5];
const MATCHES = 6;
const YOURS = {
  ...SOURCES,
  posterior: "From your own posterior",
  consensus: "The consensus, until you rate or compare some items",
};

export function tryView() {
  const visitor = new Visitor();
  const titles = new Titles();
  const lead = "Rate or compare a few items, and watch the list follow. Nothing is stored.";
  return [
    heading("Try it", lead, h("button", { onclick: () => visitor.forget() }, "Start over")),
    h(
      "div.split.reversed",
      h("div.stack", rate(visitor, titles), ask(visitor, titles)),
      h("div.stack", recommended(visitor, titles), answers(visitor, titles)),
    ),
  ];
}

/** A region that is drawn again whenever the visitor says something. */
function following(visitor, load) {
  const part = region(load);
  visitor.addEventListener("change", part.refresh);
  return part;
}

function rate(visitor, titles) {
  const search = h("input", {
    type: "search",
    "aria-label": "Search items",
    placeholder: "Search items",
  });
  const find = remembered((q) =>
    q ? get("items", { q, n: MATCHES }) : post("recommend", { interest: 1, n: MATCHES }),
  );
  const matches = following(visitor, async () => {
    const words = search.value.trim();
    const { items } = await find(words);
    titles.note(items);
    if (!items.length) return empty(words ? "No item matches." : "There are no items yet.");
    return h(
      "ul.rows",
      items.map((entry) => h("li", h("span", titleOf(entry)), stars(visitor, entry))),
    );
  });
  search.oninput = matches.refresh;
  return card({ title: "Rate" }, search, matches.element);
}

function stars(visitor, entry) {
  const given = visitor.ratingOf(entry.item);
  const buttons = STARS.map((rating) =>
    h(rating <= given ? "button.lit" : "button", {
      "aria-label": `${rating} of ${STARS.length}`,
      "aria-pressed": String(rating === given),
      onclick: () => visitor.rate(entry.item, rating),
    }),
  );
  return h("div.stars", { role: "group", "aria-label": `Rate ${titleOf(entry)}` }, buttons);
}

function ask(visitor, titles) {
  const question = following(visitor, async () => {
    const asked = { ...visitor.statements(), exclude: visitor.skipped, n: 1 };
    const [next] = (await post("ask", asked)).questions;
    if (!next) return empty("There is nothing to ask.");
    const { a, b, probability } = next;
    titles.note([
      { item: a, title: next.a_title },
      { item: b, title: next.b_title },
    ]);
    const choice = (winner, loser, chance) =>
      h(
        "button",
        { onclick: () => visitor.prefer(winner, loser) },
        h("b", titles.get(winner)),
        probability !== null && h("small", `${percent(chance)} expected`),
      );
    return [
      h("div.choices", choice(a, b, probability), choice(b, a, 1 - probability)),
      h("button.quiet", { onclick: () => visitor.skip(a, b) }, "I don't know these"),
    ];
  });
  const hint = "The question whose answer would teach the most.";
  return card({ title: "Which do you prefer?", hint }, question.element);
}

function recommended(visitor, titles) {
  const interest = interestSwitch(() => list.refresh());
  let ranksBefore;
  const list = following(visitor, async () => {
    const reply = await post("recommend", {
      ...visitor.statements(),
      top: TOP,
      ...interest.options(),
    });
    const before = ranksBefore;
    ranksBefore = new Map(reply.items.map(({ item, rank }) => [item, rank]));
    const mark = ({ item, rank }) => before && movement(before.get(item), rank);
    return [
      rankedList(reply.items, { titles, mark }),
      h("small", { role: "status" }, `${YOURS[reply.source]}.`),
    ];
  });
  return card({ title: "Recommended", tools: interest.element }, list.element);
}

function movement(before, now) {
  if (before === undefined) return badge("accent", "new");
  return before > now && badge("good", `up ${before - now}`);
}

function answers(visitor, titles) {
  const element = h("div.slot");
  const describe = ({ item, rating, winner, loser }) =>
    rating ? `${titles.get(item)}: ${rating}` : `${titles.get(winner)} over ${titles.get(loser)}`;
  const line = (answer) => {
    const text = describe(answer);
    const undo = { "aria-label": `Undo ${text}`, onclick: () => visitor.retract(answer) };
    return h("li", h("span", text), h("button.quiet", undo, "Undo"));
  };
  visitor.addEventListener("change", () => {
    const lines = visitor.answers.map(line).reverse();
    patch(element, lines.length > 0 && card({ title: "Your answers" }, h("ul.rows", lines)));
  });
  return element;
}
