// What is stored and what is being served, or else what to do first.

import { get } from "../api.js";
import { h } from "../dom.js";
import { caption, KINDS, number, sentence } from "../format.js";
import { accuracyCard } from "../parts/accuracy.js";
import { action } from "../parts/action.js";
import { consensusCard, getClusters } from "../parts/findings.js";
import * as fits from "../parts/fit.js";
import { trendList } from "../parts/item-list.js";
import { card, figures, heading, problem, prose } from "../parts/layout.js";
import { region, remembered } from "../parts/region.js";

const LENGTH = 10;

export function overviewView() {
  const resultsOf = remembered(async (id) => {
    const fit = await fits.getFit(id); // the list lacks the results of a fit in format 1
    return { fit, clusters: fits.hasOrder(fit) ? await getClusters(fit, LENGTH) : [] };
  });

  async function load() {
    const [all, stats] = await Promise.all([fits.getFits(), get("admin/stats")]);
    const active = all.find((fit) => fit.active);
    const [results, trending] = await Promise.all([
      active && resultsOf(active.id).catch((error) => ({ fit: active, clusters: [], error })),
      stats.ratings + stats.events > 0 && get("trending", { n: LENGTH }),
    ]);
    return [
      counts(stats),
      all[0]?.status === "failed" &&
        problem(h("span", fits.fitLink(all[0]), " failed: ", prose(all[0].error))),
      all.filter(fits.isUnfinished).slice(-1).map(underWay),
      active
        ? serving({ ...results.fit, pinned: active.pinned })
        : firstSteps(stats, all.some(fits.isUnfinished)),
      results?.error && problem(sentence(results.error.message)),
      accuracyCard(all),
      h(
        "div.abreast.slot",
        results?.clusters.length > 0 && consensusCard(results.fit, results.clusters, 0),
        trending && trendingCard(trending.items),
      ),
    ];
  }

  return [
    heading("Overview", "What is stored, and the fit that recommendations come from."),
    region(load, { every: 2 * fits.POLL_MS }).element,
  ];
}

const kindsIn = (stats) => KINDS.filter((kind) => stats[kind] > 0);

function counts(stats) {
  const names = ["users", "items", ...(kindsIn(stats).length ? kindsIn(stats) : KINDS)];
  const tiles = names.map((name) => [caption(name), number(stats[name])]);
  return figures("tiles", Object.fromEntries(tiles));
}

const underWay = (fit) =>
  card({ title: "Under way", tools: fits.fitLink(fit) }, fits.progress(fit));

const serving = (fit) =>
  card(
    {
      title: "Active fit",
      hint: [fits.fitLink(fit), ` · ${fits.optionsText(fit)}`],
      tools: fits.badges(fit),
    },
    fits.verdict(fit),
    fits.facts(fit),
  );

const trendingCard = (entries) =>
  card({ title: "Trending", hint: "What people pick most just now." }, trendList(entries));

function firstSteps(stats, isFitting) {
  const hasData = kindsIn(stats).length > 0;
  const step = (state, title, text, control) =>
    h(`li.${state}`, h("div", h("h3", title), h("p", prose(text))), control);
  const fitNow = action("Starting the fit", () => fits.startFit({}));
  return card(
    { title: "Get started", hint: "Until there is a fit, everybody gets what is trending." },
    h(
      "ol.steps",
      step(
        hasData ? "done" : "next",
        "Add data",
        "Upload ratings, events such as purchases, comparisons or rankings, or post them to the API.",
        h(hasData ? "a.button" : "a.button.primary", { href: "#/upload" }, "Upload a file"),
      ),
      step(
        hasData ? "next" : "later",
        "Fit the model",
        "Unless automatic refits are off, a fit starts by itself soon after the data arrive.",
        hasData && !isFitting && h("button.primary", { onclick: fitNow }, "Fit now"),
      ),
      step(
        "later",
        "Recommend",
        "Look up a user here, or call `GET /recommend/{user}`. " +
          "To see it all with movie ratings first, run `mallows demo`.",
      ),
    ),
  );
}
