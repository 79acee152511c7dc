// Sends a file to be imported, and shows the report.

import { get, upload } from "../api.js";
import { h, patch } from "../dom.js";
import { caption, count, number } from "../format.js";
import { card, figures, heading } from "../parts/layout.js";
import { changedOptions, optionFields } from "../parts/options.js";
import { commands, region } from "../parts/region.js";

const USUAL = ["kind", "skip_bad_rows"];
const COUNTS = ["read", "stored", "replaced", "unchanged", "repeated", "skipped"];
const FORMATS = "CSV and other delimited text, JSON Lines, Parquet, a workbook, or a zip of them.";

export function uploadView() {
  const file = h("input", { id: "file", type: "file", required: true });
  const outcome = h("div.slot", { "aria-live": "polite" });
  const { element: trouble, run } = commands();
  let schemas = {};
  const fields = region(async () => {
    const { parameters } = (await get("openapi.json")).paths["/admin/imports"].post;
    schemas = Object.fromEntries(parameters.map(({ name, schema }) => [name, schema]));
    return optionFields(schemas, USUAL);
  });

  async function send(options) {
    const [chosen] = file.files;
    const showProgress = (share) => patch(outcome, sending(chosen.name, share));
    let report;
    try {
      showProgress(0);
      report = await upload("admin/imports", options, chosen, showProgress);
    } finally {
      patch(outcome, report && reportCard(chosen.name, report));
    }
    outcome.scrollIntoView({ block: "nearest" });
  }

  function onsubmit(event) {
    event.preventDefault();
    run(() => send(changedOptions(event.target, schemas)));
  }

  return [
    heading("Upload", "An import is all or nothing, and importing a file twice changes nothing."),
    h(
      "form.card",
      { onsubmit },
      h("div.field", h("label", { for: "file" }, "File"), file, h("small", FORMATS)),
      fields.element,
      trouble,
      h("button.primary", "Import"),
    ),
    outcome,
  ];
}

const sending = (name, share) =>
  card(
    { title: share < 1 ? "Sending" : "Importing", hint: name },
    h("progress", { value: share < 1 && share, "aria-label": "Progress of the import" }),
  );

function reportCard(name, report) {
  const kinds = Object.entries(report.kinds).map(
    ([kind, { read }]) => `${kind}: ${count(read, "row")}`,
  );
  return card(
    {
      title: "Report",
      hint: [name, ...kinds].join(" · "),
      tools: h("a", { href: "#/" }, "See the overview"),
    },
    figures("facts", Object.fromEntries(COUNTS.map((key) => [caption(key), number(report[key])]))),
    report.read_as.map((line) => h("small", `Read as ${line}`)),
    notes("Skipped rows", report.problems),
    notes("Passed over", report.ignored),
  );
}

const notes = (title, lines) =>
  lines.length > 0 && [
    h("h3", title),
    h(
      "ul.rows",
      lines.map(({ line, message }) =>
        h("li", h("span", h("em", `Line ${number(line)}: `), message)),
      ),
    ),
  ];
