// Numbers, times and names as people read them.

const UNITS = { day: 86400, hour: 3600, minute: 60 };
const relative = new Intl.RelativeTimeFormat("en");

export const MISSING = "–";
export const KINDS = ["ratings", "events", "comparisons", "rankings"];

export const number = (value, digits = 0) =>
  value?.toLocaleString("en", { maximumFractionDigits: digits }) ?? MISSING;

export const compact = (value) =>
  value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 5 });

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/** Never rounds a doubt to a certainty. */
export function percent(share) {
  if (share === null) return MISSING;
  if (share > 0 && share < 0.01) return "<1%";
  if (share < 1 && share > 0.99) return ">99%";
  return `${Math.round(100 * share)}%`;
}

/** For chances that are mostly small, which whole percents would not tell apart. */
export function finePercent(share) {
  if (share === null || share >= 0.1) return percent(share);
  if (share > 0 && share < 0.0001) return "<0.01%";
  return `${(100 * share).toFixed(share < 0.01 ? 2 : 1)}%`;
}

export function duration(seconds) {
  if (seconds === null) return MISSING;
  return seconds < 120 ? `${number(seconds, 1)} s` : `${number(seconds / 60)} min`;
}

export function age(timestamp) {
  const seconds = (Date.now() - new Date(timestamp)) / 1000;
  const [unit, length] = Object.entries(UNITS).find(([, length]) => seconds >= length) ?? [];
  return unit ? relative.format(-Math.floor(seconds / length), unit) : "just now";
}

export const date = (timestamp) =>
  new Date(timestamp).toLocaleDateString("en-GB", { dateStyle: "medium" });

/** `min_item_ratings` becomes "Min item ratings". */
export const caption = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

/** "A, B and C". */
export const inWords = (names) => new Intl.ListFormat("en-GB").format(names);

export const sentence = (text) => text[0].toUpperCase() + text.slice(1).replace(/\.?$/, ".");

export const titleOf = (entry) => entry.title || entry.item;
