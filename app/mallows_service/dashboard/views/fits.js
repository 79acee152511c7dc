// Every fit, and the form that starts another.

import { get } from "../api.js";
import { h } from "../dom.js";
import { age, count, duration, MISSING } from "../format.js";
import * as fits from "../parts/fit.js";
import { card, empty, heading, row, table } from "../parts/layout.js";
import { changedOptions, optionFields } from "../parts/options.js";
import { commands, region } from "../parts/region.js";

const USUAL = ["model", "distance", "clusters", "min_item_ratings"];
const COLUMNS = ["Fit", "Status", "Model", "Asked", "Took", "Action"];
const ABOUT = "Activating a fit pins it: no newer one replaces it until you release it.";

export function fitsView() {
  const { element: trouble, run } = commands(() => history.refresh());
  const history = region(
    async () => {
      const rows = (await get("admin/fits")).fits.map((fit) => fitRow(fit, run));
      return rows.length ? table(COLUMNS, rows) : empty("No fit has been asked for yet.");
    },
    { every: fits.POLL_MS },
  );
  return [
    heading("Fits", "A fit learns what users share. New ratings count at once, without one."),
    card({ title: "New fit" }, newFitForm()),
    card({ title: "History", hint: ABOUT }, trouble, history.element),
  ];
}

function newFitForm() {
  const { element: trouble, run } = commands();
  let schemas = {};
  const fields = region(async () => {
    schemas = (await get("openapi.json")).components.schemas.FitOptions.properties;
    return optionFields(schemas, USUAL);
  });

  function onsubmit(event) {
    event.preventDefault();
    run(() => fits.startFit(changedOptions(event.target, schemas)));
  }

  return h("form.stack", { onsubmit }, fields.element, trouble, h("button.primary", "Start fit"));
}

const fitRow = (fit, run) =>
  row(
    fit.id,
    [fits.fitLink(fit), h("small", fits.optionsText(fit))],
    fits.isUnfinished(fit) ? fits.progress(fit) : fits.badges(fit),
    fit.model
      ? [fit.model, h("small", `${count(fit.users, "user")}, ${count(fit.items, "item")}`)]
      : MISSING,
    [age(fit.created_at), fit.automatic && h("small", "automatically")],
    duration(fit.seconds),
    fits.actions(fit, run),
  );
