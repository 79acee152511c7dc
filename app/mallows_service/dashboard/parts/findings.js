// What a fit found: its consensus, its clusters, and how well its chains mixed.

import { get } from "../api.js";
import { h } from "../dom.js";
import { count, number, percent } from "../format.js";
import { chainLegend, elbowChart, traceChart } from "./charts.js";
import { alphaText } from "./fit.js";
import { card, figures, meter, rows } from "./layout.js";
import { ABOUT_INTERVALS, rankList, topAmong } from "./rank-list.js";

export const getTraces = (id) => get(`admin/fits/${id}/traces`);

export async function getClusters(fit, n) {
  return (await get("consensus", { fit: fit.id, n, top: topAmong(fit.items) })).clusters;
}

export function consensusCard(fit, clusters, index) {
  const { weight, items } = clusters[index];
  const [title, about] =
    clusters.length === 1
      ? ["Consensus", "The ranking that users' own rankings gather around."]
      : [`Cluster ${index + 1}`, `The consensus of ${percent(weight)} of users.`];
  return card(
    { title, hint: `${about} ${ABOUT_INTERVALS}` },
    rankList(items, { top: topAmong(fit.items), outOf: fit.items }),
  );
}

export const clustersCard = (clusters) =>
  card(
    {
      title: "Clusters",
      hint: "Each one's share of the users. The higher its α, the more closely they agree.",
    },
    rows(clusters, ({ weight, alpha }, index) => [
      h(
        "span",
        `Cluster ${index + 1}`,
        alpha &&
          h("small", `α ${alphaText(alpha.mean)} (${alpha.interval.map(alphaText).join("–")})`),
      ),
      meter(percent(weight), weight),
    ]),
  );

export function elbowCard(distances, chosen) {
  const hint = `Past the bend, another cluster explains little. The fit took ${count(chosen, "cluster")}.`;
  return card({ title: "Elbow", hint }, elbowChart(distances, chosen));
}

export function tracesCard({ diagnostics }, { traces, step }) {
  const drawn = Object.entries(traces).filter(([, chains]) => chains[0]?.length);
  if (!drawn.length) return null;
  const { max_rhat, min_ess, iterations } = diagnostics;
  return card(
    { title: "Traces", hint: "Chains that have converged overlap, with no drift." },
    figures("facts", {
      Iterations: [number(iterations), h("small", "of each chain")],
      "Worst R-hat": [max_rhat?.toFixed(3) ?? "∞", h("small", "1 if the chains agree")],
      "Least ESS": [number(min_ess), h("small", "independent draws' worth")],
    }),
    h(
      "div.charts",
      drawn.map(([name, chains]) => traceChart(name, chains, step)),
    ),
    chainLegend(drawn[0][1]),
  );
}
