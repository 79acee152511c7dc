// A fit's state, and what can be done with it.

import { get, post } from "../api.js";
import { h } from "../dom.js";
import { age, caption, duration, finePercent, number } from "../format.js";
import { action } from "./action.js";
import { badge, figures, prose } from "./layout.js";

export const POLL_MS = 1000;

const COMMANDS = {
  Cancel: ["cancel", "Cancelling"],
  Release: ["release", "Releasing"],
  Activate: ["activate", "Activating"],
  Pin: ["activate", "Pinning"],
};

// For fits that were stored with no advice of their own.
const SHORTFALLS = {
  iterations: "It ran a fixed number of iterations, which were too few. Give more, or none.",
  max_seconds: "It ran out of time. Raise `max_seconds`, or fit fewer items with `max_items`.",
  stalled: "Its chains settled on different answers. Try fewer `clusters`, or `model=personal`.",
};

export const isUnfinished = (fit) => fit.status === "queued" || fit.status === "running";
/** Whether anybody put one item above another. If not, there are no ranks, only picks. */
export const hasOrder = (fit) => fit.users !== 0 || fit.mistake_rate !== null;
export const addressOf = (fit) => `#/fits?id=${fit.id}`;
export const fitLink = (fit) => h("a", { href: addressOf(fit) }, `Fit ${fit.id}`);
export const getFit = (id) => get(`admin/fits/${id}`);
export const getFits = async () => (await get("admin/fits")).fits;

export async function startFit(options) {
  const from = location.hash;
  const fit = await post("admin/fits", options);
  if (location.hash === from) location.hash = addressOf(fit);
}

export const optionsText = (fit) =>
  Object.entries(fit.options)
    .map(([name, value]) => `${name}=${value}`)
    .join(" ") || "defaults";

export const modelOf = (fit) => (hasOrder(fit) ? fit.model : "picks only");

export const badges = (fit) =>
  h(
    "span.badges",
    fit.active && badge("accent", fit.pinned ? "Active, pinned" : "Active"),
    outcome(fit),
  );

function outcome(fit) {
  if (fit.status !== "succeeded") {
    return badge(fit.status === "failed" ? "bad" : "plain", caption(fit.status));
  }
  if (!hasOrder(fit)) return badge("good", "Ready");
  return fit.diagnostics.converged ? badge("good", "Converged") : badge("warn", "Not converged");
}

/** Why a finished fit falls short, and what would help. */
export function shortfall(fit) {
  if (fit.status !== "succeeded" || !hasOrder(fit) || fit.diagnostics.converged) return null;
  const { advice, stopped_by } = fit.diagnostics;
  return prose(advice ?? SHORTFALLS[stopped_by] ?? SHORTFALLS.iterations);
}

export function verdict(fit) {
  if (!hasOrder(fit)) {
    const why = "Nobody put one item above another, so this fit predicts picks and has no ranks.";
    return h("p.about", why);
  }
  const advice = shortfall(fit) ?? (fit.diagnostics.advice && prose(fit.diagnostics.advice));
  const lead = !fit.diagnostics.converged && h("b", "Not converged, so its chances are rough. ");
  return advice && h("p.notice.warn", h("span", lead, advice));
}

export function progress(fit) {
  const stage = fit.status === "queued" ? "Waiting for a worker" : caption(fit.stage ?? "running");
  return h(
    "div.progress",
    h("progress", { value: fit.progress, "aria-label": `Progress of fit ${fit.id}` }),
    h("small", `${stage} · ${Math.floor(100 * fit.progress)}%`),
  );
}

/** The button that applies to the fit as it stands, if any. */
export function commandButton(fit, refresh) {
  const text = commandFor(fit);
  if (!text) return null;
  const [route, doing] = COMMANDS[text];
  const onclick = action(`${doing} fit ${fit.id}`, async () => {
    await post(`admin/fits/${fit.id}/${route}`);
    await refresh();
  });
  return h("button", { onclick, "data-key": route, "aria-label": `${text} fit ${fit.id}` }, text);
}

function commandFor(fit) {
  if (isUnfinished(fit)) return "Cancel";
  if (fit.pinned) return "Release";
  return fit.status === "succeeded" && (fit.active ? "Pin" : "Activate");
}

/** A posterior mean above its interval. */
export const estimate = ({ mean, interval }, format) => [
  format(mean),
  h("small", `90% within ${interval.map(format).join("–")}`),
];

export const alphaText = (alpha) => alpha.toFixed(alpha < 10 ? 2 : 1);

export function facts(fit) {
  const isRanked = hasOrder(fit);
  const alpha = fit.clusters.length === 1 && fit.clusters[0].alpha;
  return figures("facts", {
    Model: modelOf(fit),
    Users: fit.users > 0 && number(fit.users),
    Items: number(fit.items),
    Events: fit.events > 0 && number(fit.events),
    Clusters: fit.clusters.length > 1 && number(fit.clusters.length),
    "Agreement (α)": isRanked && alpha && estimate(alpha, alphaText),
    "Mistaken comparisons": fit.mistake_rate && estimate(fit.mistake_rate, finePercent),
    Overruled: fit.overruled > 0 && [number(fit.overruled), h("small", "by newer statements")],
    Finished: age(fit.finished_at),
    Took: duration(fit.seconds),
  });
}
