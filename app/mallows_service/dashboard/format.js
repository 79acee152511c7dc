// Numbers, times and names as people read them.

const UNITS = { day: 86400, hour: 3600, minute: 60 };
const relative = new Intl.RelativeTimeFormat("en");

export const MISSING = "–";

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

export function duration(seconds) {
  if (seconds === null) return MISSING;
  return seconds < 120 ? `${number(seconds, 1)} s` : `${number(seconds / 60)} min`;
}

export function age(timestamp) {
  const seconds = (Date.now() - new Date(timestamp)) / 1000;
  const [unit, length] = Object.entries(UNITS).find(([, length]) => seconds >= length) ?? [];
  return unit ? relative.format(-Math.floor(seconds / length), unit) : "just now";
}

/** `min_item_ratings` becomes "Min item ratings". */
export const caption = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

export const titleOf = (entry) => entry.title || entry.item;
