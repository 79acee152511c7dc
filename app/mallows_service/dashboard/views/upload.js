// Sends a file to be imported, and shows what came of each.

import { get } from "../api.js";
import { h, patch } from "../dom.js";
import { action } from "../parts/action.js";
import { field, FieldError, form } from "../parts/form.js";
import { importCard } from "../parts/import-card.js";
import { importFile, imports, pastImports, skipBadRows } from "../parts/imports.js";
import { heading } from "../parts/layout.js";
import { changedOptions, optionFields } from "../parts/options.js";
import { region } from "../parts/region.js";

const USUAL = ["kind", "skip_bad_rows"];
const FORMATS =
  "CSV and other delimited text, JSON, Parquet, a workbook, PrefLib, or a zip of them.";
const GONE = "The file has changed or moved since you chose it. Choose it again.";

let redraw; // of the view that was opened last
imports.addEventListener("change", () => redraw());

export function uploadView() {
  const outcomes = h("div.stack", { "aria-live": "polite" });

  /** Whether it was stored. A refusal shows in the import's card, unless the view was left. */
  async function watch(running) {
    const reveal = () => outcomes.firstChild.scrollIntoView({ block: "nearest" });
    reveal();
    try {
      await running;
      return true;
    } catch (error) {
      if (outcomes.isConnected) return false;
      throw new Error("The Upload page says why.", { cause: error });
    } finally {
      reveal();
    }
  }

  const onSkip = action("Importing", () => watch(skipBadRows()));
  redraw = () =>
    patch(
      outcomes,
      pastImports().map((entry) => importCard(entry, onSkip)),
    );
  redraw();
  return [
    heading("Upload", "An import is all or nothing, and importing a file twice changes nothing."),
    region(() => uploadForm(watch)).element,
    outcomes,
  ];
}

async function uploadForm(watch) {
  const { parameters } = (await get("openapi.json")).paths["/admin/imports"].post;
  const schemas = Object.fromEntries(parameters.map(({ name, schema }) => [name, schema]));
  const file = h("input", { name: "file", type: "file", onchange: follow });
  const options = h("div.stack", optionFields(schemas, { "": USUAL }));
  let optionsFor; // the name of the file that the options were set for

  function follow() {
    const name = file.files[0]?.name ?? optionsFor;
    if (optionsFor && name !== optionsFor) resetOptions();
    optionsFor = name;
  }

  function resetOptions() {
    const wasOpen = options.querySelector("details").open;
    options.replaceChildren(...optionFields(schemas, { "": USUAL }));
    options.querySelector("details").open = wasOpen;
    optionsFor = undefined;
  }

  async function submit(element) {
    const [chosen] = file.files;
    if (!chosen) throw new FieldError({ file: "Choose the file to import." });
    const changed = changedOptions(element, schemas);
    // A browser may send part of a file that changed after it was chosen, so a choice is read once.
    const bytes = await new Response(chosen.stream()).blob().catch(() => null);
    file.value = "";
    if (bytes?.size !== chosen.size) throw new FieldError({ file: GONE });
    if (await watch(importFile(chosen.name, bytes, changed))) resetOptions();
  }

  const what = { button: "Import", doing: "Importing", submit };
  return form("card", what, field("File", file, FORMATS), options);
}
