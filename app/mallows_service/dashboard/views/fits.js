// Every fit, and the form that starts another.

import { get } from "../api.js";
import { h } from "../dom.js";
import { age, count, duration, MISSING, number } from "../format.js";
import * as fits from "../parts/fit.js";
import { FieldError, form } from "../parts/form.js";
import { card, empty, heading, row, table } from "../parts/layout.js";
import { changedOptions, optionFields } from "../parts/options.js";
import { region } from "../parts/region.js";

const USUAL = ["model", "clusters", "min_item_ratings", "max_items"];
const COLUMNS = ["Fit", "Status", "Model", "Asked", "Took", "Action"];
const ABOUT = "Activating a fit pins it: no newer one replaces it until you release it.";
const MALLOWS_ITEMS = 500; // beyond which `model=auto` never takes that model

export function fitsView() {
  const history = region(
    async () => {
      const all = (await fits.getFits()).map((fit) => fitRow(fit, history.refresh));
      return all.length ? table(COLUMNS, all) : empty("No fit has been asked for yet.");
    },
    { every: fits.POLL_MS },
  );
  return [
    heading("Fits", "A fit learns what users share. What a user says counts at once, without one."),
    card({ title: "New fit" }, region(newFitForm).element),
    card({ title: "History", hint: ABOUT }, history.element),
  ];
}

async function newFitForm() {
  const { FitOptions } = (await get("openapi.json")).components.schemas;
  const { properties: schemas, "x-own-options": own } = FitOptions;
  const groups = Object.entries(own).map(([model, names]) => [`The ${model} model`, names]);
  let warnedOf;

  async function submit(element) {
    const options = changedOptions(element, schemas);
    const warning = await slowness(options, own.mallows);
    if (warning && warnedOf !== JSON.stringify(options)) {
      warnedOf = JSON.stringify(options);
      throw new FieldError(warning);
    }
    await fits.startFit(options);
  }

  const fields = optionFields(schemas, { "": USUAL, ...Object.fromEntries(groups) });
  return form("stack", { button: "Start fit", doing: "Starting the fit", submit }, fields);
}

/** A warning for the field that chose the mallows model, if the items are too many for it. */
async function slowness(options, mallowsOptions) {
  const chooser = options.model ? "model" : mallowsOptions.find((name) => name in options);
  if (!chooser || options.model === "personal") return null;
  const items = Math.min((await get("items", { n: 1 })).total, options.max_items ?? Infinity);
  if (items <= MALLOWS_ITEMS) return null;
  const warning =
    `This takes the mallows model, which suits up to ${MALLOWS_ITEMS} items. ` +
    `On ${options.min_item_ratings ? "up to " : ""}${number(items)} it may run very long and not ` +
    "converge. Set Max items, or press Start fit again to go ahead.";
  return { [chooser]: warning };
}

function fitRow(fit, refresh) {
  const advice = fits.shortfall(fit) ?? fit.error;
  const size = [fit.users > 0 && count(fit.users, "user"), count(fit.items, "item")];
  return row(
    fit.id,
    [fits.fitLink(fit), h("small", fits.optionsText(fit))],
    fits.isUnfinished(fit)
      ? fits.progress(fit)
      : [fits.badges(fit), advice && h("small.advice", advice)],
    fit.model ? [fits.modelOf(fit), h("small", size.filter(Boolean).join(", "))] : MISSING,
    [age(fit.created_at), fit.automatic && h("small", "automatically")],
    duration(fit.seconds),
    fits.commandButton(fit, refresh),
  );
}
