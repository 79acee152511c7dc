// A list by preference, with each item's chance of the top and the interval of its rank.

import { h } from "../dom.js";
import { compact, number } from "../format.js";
import { chances, itemList } from "./item-list.js";
import { rankScale } from "./scale.js";

export const ABOUT_INTERVALS = "A rank has a 90% chance of lying in its band; the dot is its mean.";

/** The fewest items among which a place in the top 10 says something. */
export const MANY = 30;

/** How large a top to ask about among this many items. */
export function topAmong(items) {
  if (items >= MANY) return 10;
  return items >= 8 ? 3 : 1;
}

/** Ranks are `outOf` that many items. With no `top`, the chance of it is left out. */
export function rankList(entries, { top, outOf, ...extras }) {
  const label = top === 1 ? "Chance of being first" : `Chance of top ${top}`;
  const columns = [top && chances("p_top", label, entries), ranks(entries, outOf)];
  return itemList(entries, columns.filter(Boolean), extras);
}

const bounds = ([low, high]) => (low === high ? number(low) : `${number(low)}–${number(high)}`);

function ranks(entries, outOf) {
  const intervals = entries.map((entry) => entry.rank_interval ?? [1, 1]);
  const scale = rankScale(Math.max(1, ...intervals.flat()));
  const width = { "--bounds": `${Math.max(...intervals.map((each) => bounds(each).length))}ch` };
  const ticks = scale.ticks.map((tick) => h("span.tick", { "--x": scale.at(tick) }, compact(tick)));

  function cell({ mean_rank, rank_interval: [low, high] }) {
    const mean = Math.min(scale.at(mean_rank), 1); // a long tail can put it past every interval
    const places = { "--low": scale.at(low), "--high": scale.at(high), "--x": mean };
    return h(
      "div.interval",
      width,
      h("div.axis", places, h("i.span"), h("i.dot")),
      h("span.bounds", bounds([low, high])),
    );
  }

  return {
    field: "rank_interval",
    label: `Likely rank out of ${number(outOf)}`,
    scale: h("div.interval", width, h("div.axis", ticks)),
    cell,
  };
}
