// One fit: its progress, and then its diagnostics and what it found.

import { download, get, path } from "../api.js";
import { h } from "../dom.js";
import { count, percent } from "../format.js";
import { elbowChart } from "../parts/charts.js";
import * as fits from "../parts/fit.js";
import { card, empty, heading, problem } from "../parts/layout.js";
import { commands, region, remembered } from "../parts/region.js";

const CONSENSUS_LENGTH = 15;

export function fitView(id) {
  const tracesOf = remembered(fits.getTraces);
  const clustersOf = remembered((active) => fits.getClusters(active, CONSENSUS_LENGTH));
  const { element: trouble, run } = commands(() => page.refresh());
  const page = region(load, { every: fits.POLL_MS });

  async function load() {
    const fit = await get(path`admin/fits/${id}`);
    if (fit.status !== "succeeded") return summary(fit, run);
    const [traces, clusters] = await Promise.all([
      tracesOf(fit.id),
      fit.active ? clustersOf(fit.id) : [],
    ]);
    return [
      summary(fit, run),
      fits.tracesCard(traces),
      h(
        "div.halves",
        clusters.length > 1 && weightsCard(clusters),
        traces.elbow.length > 0 && elbowCard(traces.elbow, clusters.length),
      ),
      clusters.map((_, index) => fits.consensusCard(clusters, index)),
      !fit.active && card({ title: "Consensus" }, empty("Only the active fit's can be shown.")),
    ];
  }

  return [heading(`Fit ${id}`, h("a", { href: "#/fits" }, "← All fits")), trouble, page.element];
}

function summary(fit, run) {
  const hasDraws = fit.status === "succeeded";
  const again = () => run(() => fits.startFit(fit.options));
  return card(
    { title: "Summary", hint: `Options: ${fits.optionsText(fit)}`, tools: fits.badges(fit) },
    fits.isUnfinished(fit) && fits.progress(fit),
    fit.error && problem(fit.error),
    fit.note && h("p.notice.warn", hasDraws && "When it finished: ", fit.note),
    hasDraws && fits.facts(fit),
    h(
      "div.buttons",
      fits.actions(fit, run),
      !fits.isUnfinished(fit) && h("button", { onclick: again }, "Fit again"),
      hasDraws && h("button", { onclick: () => run(() => saveDraws(fit)) }, "Download draws"),
    ),
  );
}

async function saveDraws(fit) {
  const href = URL.createObjectURL(await download(`admin/fits/${fit.id}/draws`));
  h("a", { href, download: `fit-${fit.id}.npz` }).click();
  URL.revokeObjectURL(href);
}

const weightsCard = (clusters) =>
  card(
    { title: "Clusters", hint: "Each one's share of the users." },
    h(
      "ul.rows",
      clusters.map(({ weight }, index) =>
        h(
          "li",
          h("span", `Cluster ${index + 1}`),
          h("div.chance", h("span", percent(weight)), h("div.bar", { "--share": weight })),
        ),
      ),
    ),
  );

function elbowCard(distances, chosen) {
  const choice = chosen ? ` The fit took ${count(chosen, "cluster")}.` : "";
  const hint = `Past the bend, another cluster explains little.${choice}`;
  return card({ title: "Elbow", hint }, elbowChart(distances, chosen));
}
