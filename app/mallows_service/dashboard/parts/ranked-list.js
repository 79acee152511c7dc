// A ranked list, with each item's probability and credible interval.

import { h } from "../dom.js";
import { compact, number, percent, titleOf } from "../format.js";
import { empty } from "./layout.js";
import { rankScale } from "./scale.js";

export const TOP = 10;
const REASONS = 2; // the strongest; more would crowd the list

export const SOURCES = {
  posterior: "From their own posterior",
  consensus: "The consensus, since nothing usable is known of them yet",
  popular: "The most liked items, since there is no fit yet",
};

/** `titles` names the items that are given as reasons; `mark` adds something after a title. */
export function rankedList(entries, { titles, mark } = {}) {
  if (!entries.length) return empty("No item is left to list.");
  const worst = Math.max(...entries.map((entry) => entry.rank_interval?.[1] ?? 0));
  const scale = worst > 0 && rankScale(worst);
  const widest = Math.max(...entries.map((entry) => bounds(entry.rank_interval ?? []).length));
  return h(
    "div.ranked",
    { "--bounds": `${widest + 1}ch` },
    scale && columnHeads(scale),
    h(
      "ol",
      entries.map((entry) =>
        h(
          "li",
          h("span.place", entry.rank),
          h("div.name", h("b", titleOf(entry)), mark?.(entry)),
          detail(entry, titles),
          scale && (entry.in_fit ? [chance(entry), interval(entry, scale)] : outsideFit()),
        ),
      ),
    ),
  );
}

const bounds = ([low, high]) => (low === high ? number(low) : `${number(low)}–${number(high)}`);
const outsideFit = () => h("small.outside", "Not in the fit");

function columnHeads(scale) {
  const ticks = scale.ticks.map((tick) => h("span.tick", { "--x": scale.at(tick) }, compact(tick)));
  return h(
    "div.heads",
    { "aria-hidden": "true" },
    h("span.chance", `Chance of top ${TOP}`),
    h("div.interval", h("span.label", "Mean rank, 90% interval"), h("div.axis", ticks)),
  );
}

function detail({ because, tags }, titles) {
  const text = because.length
    ? `Because of ${because
        .slice(0, REASONS)
        .map((item) => titles.get(item))
        .join(" and ")}`
    : tags.join(" · ");
  return text ? h("small.detail", text) : null;
}

function chance({ p_top }) {
  const label = `${percent(p_top)} chance of the top ${TOP}`;
  return h(
    "div.chance",
    { role: "img", "aria-label": label },
    h("span", percent(p_top)),
    h("div.bar", { "--share": p_top }),
  );
}

function interval({ mean_rank, rank_interval: [low, high] }, scale) {
  const label = `Mean rank ${number(mean_rank, 1)}, 90% between ${low} and ${high}`;
  const mean = Math.min(scale.at(mean_rank), 1); // a long tail can put it past every interval
  return h(
    "div.interval",
    { role: "img", "aria-label": label, title: label },
    h(
      "div.axis",
      { "--low": scale.at(low), "--high": scale.at(high), "--x": mean },
      h("i.span"),
      h("i.dot"),
    ),
    h("span.bounds", bounds([low, high])),
  );
}
