// Form fields made from the OpenAPI document, so that each option is defined once, on the server.

import { h } from "../dom.js";
import { caption } from "../format.js";

/** Fields for the JSON schemas in `schemas`; all but those in `usual` are folded away. */
export function optionFields(schemas, usual) {
  const fields = (names) =>
    h(
      "div.fields",
      names.map((name) => field(name, schemas[name])),
    );
  const others = Object.keys(schemas).filter((name) => !usual.includes(name));
  return [fields(usual), h("details", h("summary", "More options"), fields(others))];
}

/** Only what differs from the defaults, since merely giving an option can select a model. */
export function changedOptions(form, schemas) {
  const changed = {};
  for (const [name, text] of new FormData(form)) {
    if (!(name in schemas) || text.trim() === "") continue;
    const value = parse(text.trim(), formsOf(schemas[name]));
    if (value !== schemas[name].default) changed[name] = value;
  }
  return changed;
}

const formsOf = (schema) => (schema.anyOf ?? [schema]).filter((form) => form.type !== "null");
const isNumeric = (form) => form.type === "integer" || form.type === "number";

function parse(text, forms) {
  if (forms[0].type === "boolean") return text === "yes";
  return forms.some(isNumeric) && Number.isFinite(Number(text)) ? Number(text) : text;
}

function field(name, schema) {
  const id = `option-${name}`;
  const attributes = { id, name, "aria-describedby": `${id}-help` };
  const help = (schema.description ?? "").split("`");
  return h(
    "div.field",
    h("label", { for: id }, caption(name)),
    control(attributes, formsOf(schema), schema.default),
    h(
      "small",
      { id: `${id}-help` },
      help.map((text, index) => (index % 2 ? h("code", text) : text)),
    ),
  );
}

function control(attributes, forms, usual) {
  const isBoolean = forms[0].type === "boolean";
  const choices = isBoolean ? ["no", "yes"] : forms.length === 1 && forms[0].enum;
  if (!choices) return h("input", { ...attributes, placeholder: usual, autocomplete: "off" });
  const preset = typeof usual === "boolean" ? choices[Number(usual)] : usual;
  return h(
    "select",
    attributes,
    !preset && h("option", { value: "" }, "automatic"),
    choices.map((choice) => h("option", { selected: choice === preset }, choice)),
  );
}
