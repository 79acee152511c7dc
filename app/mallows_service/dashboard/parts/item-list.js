// A numbered list of items, each with its reasons and some columns of figures.

import { h } from "../dom.js";
import { finePercent, percent, titleOf } from "../format.js";
import { empty, meter } from "./layout.js";

const REASONS = 2; // the strongest; more would crowd the list

/**
 * A column has a `label`, and a `cell` for each entry that has its `field`; one that no entry has
 * is left out. `titles` names the items that are given as reasons, and `mark` follows a title.
 */
export function itemList(entries, columns, { titles, mark } = {}) {
  if (!entries.length) return empty("No item is left to list.");
  const shown = columns.filter(({ field }) => entries.some((entry) => entry[field] !== null));
  const cell = (entry, { field, label, cell }) =>
    entry[field] === null
      ? h("small.cell", "Not known")
      : h("div.cell", h("span.spoken", `${label}: `), cell(entry));
  const line = (entry) =>
    h(
      "li",
      h("span.place", entry.rank),
      h("div.name", h("b", titleOf(entry)), mark?.(entry)),
      detail(entry, titles),
      shown.map((column) => cell(entry, column)),
    );
  const heads = shown.map(({ label, scale }) => h("div.cell", label, scale));
  return h(
    `div.items.columns-${shown.length}`,
    shown.length > 0 && h("div.heads", { "aria-hidden": "true" }, heads),
    h("ol", entries.map(line)),
  );
}

/** A column of chances. If they are `small`, the greatest fills its bar. */
export function chances(field, label, entries, { small = false } = {}) {
  const full = small ? Math.max(...entries.map((entry) => entry[field])) : undefined;
  const format = small ? finePercent : percent;
  return { field, label, cell: (entry) => meter(format(entry[field]), entry[field], full) };
}

export function pickList(entries, extras) {
  const columns = [
    chances("p_like", "Chance of liking it", entries),
    chances("p_pick", "Chance of picking it next", entries, { small: true }),
  ];
  return itemList(entries, columns, extras);
}

export const trendList = (entries) =>
  itemList(entries, [chances("score", "Share of picks", entries, { small: true })]);

export const reasonsOf = (entry) => (entry.because ?? []).slice(0, REASONS);

function detail(entry, titles) {
  const reasons = reasonsOf(entry).map((item, at) => [
    at > 0 && " and ",
    h("cite", titles.get(item)),
  ]);
  if (reasons.length) return h("small.detail", "Because of ", reasons);
  return entry.tags.length > 0 && h("small.detail", entry.tags.join(" · "));
}
