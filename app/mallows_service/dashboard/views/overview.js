// What is stored and what is being served, or else what to do first.

import { get } from "../api.js";
import { h } from "../dom.js";
import { number } from "../format.js";
import * as fits from "../parts/fit.js";
import { card, figures, heading, problem } from "../parts/layout.js";
import { commands, region, remembered } from "../parts/region.js";

const CONSENSUS_LENGTH = 10;

export function overviewView() {
  // Counting a large store takes a while, so it is repeated only when the fits have moved on.
  const statsAt = remembered(() => get("admin/stats"));
  const resultsOf = remembered((id) =>
    Promise.all([fits.getClusters(id, CONSENSUS_LENGTH), fits.getTraces(id)]),
  );
  const { element: trouble, run } = commands();

  async function load() {
    const all = (await get("admin/fits")).fits;
    const active = all.find((fit) => fit.active);
    const [stats, results] = await Promise.all([
      active ? statsAt(`${all[0].id} ${all[0].status}`) : get("admin/stats"),
      active && resultsOf(active.id),
    ]);
    return [
      counts(stats),
      all[0]?.status === "failed" &&
        problem(h("span", fits.fitLink(all[0]), ` failed: ${all[0].error}`)),
      all.filter(fits.isUnfinished).slice(-1).map(underWay),
      active ? serving(active, ...results) : firstSteps(stats, all.some(fits.isUnfinished), run),
    ];
  }

  return [
    heading("Overview", "What is stored, and the fit that recommendations come from."),
    trouble,
    region(load, { every: 2 * fits.POLL_MS }).element,
  ];
}

const counts = (stats) =>
  figures("tiles", {
    Users: number(stats.users),
    Items: number(stats.items),
    Ratings: number(stats.ratings),
    Comparisons: number(stats.comparisons),
    Rankings: number(stats.rankings),
  });

const underWay = (fit) =>
  card({ title: "Under way", tools: fits.fitLink(fit) }, fits.progress(fit));

const serving = (fit, clusters, traces) => [
  card(
    {
      title: "Active fit",
      hint: [fits.fitLink(fit), ` · ${fits.optionsText(fit)}`],
      tools: fits.badges(fit),
    },
    fits.facts(fit),
  ),
  h("div.split", fits.consensusCard(clusters, 0), fits.tracesCard(traces, 2)),
];

function firstSteps(stats, isFitting, run) {
  const hasData = stats.ratings + stats.comparisons + stats.rankings > 0;
  const step = (state, title, text, action) =>
    h(`li.${state}`, h("div", h("h3", title), h("p", text)), action);
  const fitNow = () => run(() => fits.startFit({}));
  return card(
    { title: "Get started", hint: "Until there is a fit, everyone is given the most liked items." },
    h(
      "ol.steps",
      step(
        hasData ? "done" : "next",
        "Add data",
        [
          "Upload ratings, comparisons or rankings, or send them to ",
          h("code", "POST /ratings"),
          ".",
        ],
        h(hasData ? "a.button" : "a.button.primary", { href: "#/upload" }, "Upload a file"),
      ),
      step(
        hasData ? "next" : "later",
        "Fit the model",
        "Unless automatic refits are off, a fit starts by itself soon after the data arrive.",
        hasData && !isFitting && h("button.primary", { onclick: fitNow }, "Fit now"),
      ),
      step("later", "Recommend", [
        "Look up a user here, or call ",
        h("code", "GET /recommend/{user}"),
        ". To see it all with movie ratings first, run ",
        h("code", "mallows demo"),
        ".",
      ]),
    ),
  );
}
