// What several views show of a fit.

import { get, path, post } from "../api.js";
import { h } from "../dom.js";
import { age, caption, duration, MISSING, number, percent } from "../format.js";
import { chainLegend, traceChart } from "./charts.js";
import { badge, card, empty, figures } from "./layout.js";
import { rankedList, TOP } from "./ranked-list.js";

export const POLL_MS = 1000;

export const isUnfinished = (fit) => fit.status === "queued" || fit.status === "running";
export const addressOf = (fit) => `#/fits?id=${fit.id}`;
export const fitLink = (fit) => h("a", { href: addressOf(fit) }, `Fit ${fit.id}`);
export const getTraces = (id) => get(path`admin/fits/${id}/traces`);

/** Fails while the server still answers from the fit before, so that a poll asks again. */
export async function getClusters(id, length) {
  const { fit, clusters } = await get("consensus", { n: length, top: TOP });
  if (fit !== id) throw new Error(`The server is still loading fit ${id}.`);
  return clusters;
}

export async function startFit(options) {
  location.hash = addressOf(await post("admin/fits", options));
}

export const optionsText = (fit) =>
  Object.entries(fit.options)
    .map(([name, value]) => `${name}=${value}`)
    .join(" ") || "defaults";

export function badges(fit) {
  const converged = fit.diagnostics?.converged;
  return h(
    "span.badges",
    fit.active && badge("accent", fit.pinned ? "Active, pinned" : "Active"),
    fit.status === "succeeded"
      ? badge(converged ? "good" : "warn", converged ? "Converged" : "Not converged")
      : badge(fit.status === "failed" ? "bad" : "plain", caption(fit.status)),
  );
}

export function progress(fit) {
  const stage = fit.status === "queued" ? "Waiting for a worker" : caption(fit.stage ?? "running");
  return h(
    "div.progress",
    h("progress", { value: fit.progress, "aria-label": `Progress of fit ${fit.id}` }),
    h("small", `${stage} · ${Math.floor(100 * fit.progress)}%`),
  );
}

/** The buttons that apply to the fit as it stands. `run` carries out a command. */
export function actions(fit, run) {
  const button = (action, text) => {
    const onclick = () => run(() => post(`admin/fits/${fit.id}/${action}`));
    return h(
      "button",
      { onclick, "data-key": action, "aria-label": `${text} fit ${fit.id}` },
      text,
    );
  };
  if (isUnfinished(fit)) return button("cancel", "Cancel");
  if (fit.pinned) return button("release", "Release");
  return fit.status === "succeeded" && button("activate", fit.active ? "Pin" : "Activate");
}

export function facts(fit) {
  const { max_rhat, min_ess, iterations } = fit.diagnostics ?? {};
  return figures("facts", {
    Model: fit.model ?? MISSING,
    Users: number(fit.users),
    Items: number(fit.items),
    Finished: age(fit.finished_at),
    Took: duration(fit.seconds),
    Iterations: number(iterations),
    "Worst R-hat": max_rhat === null ? "∞" : (max_rhat?.toFixed(3) ?? MISSING),
    "Least ESS": number(min_ess),
  });
}

/** At most `most` quantities' traces. */
export function tracesCard({ traces, step }, most = Infinity) {
  const drawn = Object.entries(traces).filter(([, chains]) => chains[0]?.length);
  if (!drawn.length) {
    return card({ title: "Traces" }, empty("The data hold no order, so nothing was sampled."));
  }
  return card(
    { title: "Traces", hint: "Well-mixed chains overlap, with no drift." },
    h(
      "div.charts",
      drawn.slice(0, most).map(([name, chains]) => traceChart(name, chains, step)),
    ),
    chainLegend(drawn[0][1]),
  );
}

export function consensusCard(clusters, index) {
  const { weight, items } = clusters[index];
  const about =
    clusters.length === 1
      ? { title: "Consensus", hint: "The ranking that users' own rankings gather around." }
      : { title: `Cluster ${index + 1}`, hint: `The consensus of ${percent(weight)} of users.` };
  return card(about, rankedList(items));
}
