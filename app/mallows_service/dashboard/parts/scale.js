// Axes: where a value lies, from 0 to 1, and which round values to label.

export function linearScale(low, high, { whole = false } = {}) {
  if (low === high) [low, high] = [low - 1, high + 1];
  const rough = Math.max((high - low) / 5, whole ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= rough);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return {
    at: (value) => (value - low) / (high - low),
    ticks: Array.from({ length }, (_, index) => (first + index) * step || 0),
  };
}

/** Ranks from 1. Over a long range the axis is logarithmic, so that the top stays readable. */
export function rankScale(last) {
  if (last > 200) {
    const length = Math.floor(Math.log10(last)) + 1;
    const ticks = Array.from({ length }, (_, power) => 10 ** power);
    return { at: (rank) => Math.log(rank) / Math.log(last), ticks };
  }
  const { at, ticks } = linearScale(1, Math.max(last, 2), { whole: true });
  return { at, ticks: [1, ...ticks.filter((tick) => at(tick) > 0.12)] };
}
