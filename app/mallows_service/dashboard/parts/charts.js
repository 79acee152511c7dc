// Line charts. The lines are SVG that stretches; the labels are HTML, and so keep their size.

import { h, svg } from "../dom.js";
import { caption, compact, number } from "../format.js";
import { linearScale } from "./scale.js";

const COLOURS = 4;

/** One quantity's draws, a line for each chain. */
export const traceChart = (name, chains, step) =>
  chart({
    title: caption(name),
    unit: "Stored draw",
    series: chains,
    xOf: (index) => index * step,
  });

export const elbowChart = (distances, chosen) =>
  chart({
    title: "Mean within-cluster distance",
    unit: "Clusters",
    series: [distances],
    xOf: (index) => index + 1,
    dot: (index) => (index + 1 === chosen ? "i.dot.chosen" : "i.dot"),
  });

export const chainLegend = (chains) =>
  h(
    "ul.legend",
    chains.slice(0, COLOURS).map((_, index) => {
      const label = chains.length > COLOURS ? `${index + 1}, ${index + 1 + COLOURS}…` : index + 1;
      return h(`li.series-${index}`, `Chain ${label}`);
    }),
  );

function chart({ title, unit, series, xOf, dot }) {
  const values = series.flat();
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const margin = (high - low) / 12;
  const x = linearScale(xOf(0), xOf(series[0].length - 1), { whole: true });
  const y = linearScale(low - margin, high + margin);
  const lines = series.map((line, index) =>
    svg("polyline", {
      class: `series-${index % COLOURS}`,
      points: line.map((value, at) => `${x.at(xOf(at))},${1 - y.at(value)}`).join(" "),
    }),
  );
  const summary = `${title}: from ${number(low, 2)} to ${number(high, 2)}`;
  return h(
    "figure.chart",
    h("figcaption", title),
    h(
      "div.plot",
      { role: "img", "aria-label": summary },
      y.ticks.map((tick) => h("div.level", { "--y": y.at(tick) }, h("span", compact(tick)))),
      x.ticks.map((tick) => h("span.tick", { "--x": x.at(tick) }, number(tick))),
      svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, lines),
      dot && series[0].map((value, at) => h(dot(at), { "--x": x.at(xOf(at)), "--y": y.at(value) })),
    ),
    h("p.unit", unit),
  );
}
