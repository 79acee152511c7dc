// Form fields made from the OpenAPI document, so that each option is defined once, on the server.

import { h } from "../dom.js";
import { caption } from "../format.js";
import { field, FieldError } from "./form.js";
import { prose } from "./layout.js";

const IN_WORDS = { notation: "compact", compactDisplay: "long" };
const NUMERAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

/** Fields for the JSON schemas in `schemas`, in groups by heading. "" heads those that show. */
export function optionFields(schemas, { "": usual, ...groups }) {
  const fields = (names) =>
    h(
      "div.fields",
      names.map((name) => optionField(name, schemas[name])),
    );
  const placed = [usual, Object.values(groups)].flat(2);
  const others = Object.keys(schemas).filter((name) => !placed.includes(name));
  const folded = Object.entries(groups).map(([title, names]) => [
    h("h3", title),
    fields(names.filter((name) => !usual.includes(name))),
  ]);
  return [fields(usual), h("details", h("summary", "More options"), fields(others), folded)];
}

/** Only what differs from the defaults, since merely giving an option can select a model. */
export function changedOptions(form, schemas) {
  const changed = {};
  const faults = {};
  for (const [name, schema] of Object.entries(schemas)) {
    const { type, checked, value: text } = form.elements[name];
    if (text.trim() === "") continue;
    const value = type === "checkbox" ? checked : parse(text.trim(), formsOf(schema));
    if (value === undefined) faults[name] = wanted(formsOf(schema), text);
    else if (value !== schema.default) changed[name] = value;
  }
  if (Object.keys(faults).length) throw new FieldError(faults);
  return changed;
}

const formsOf = (schema) => (schema.anyOf ?? [schema]).filter((form) => form.type !== "null");
const isNumeric = (form) => form.type === "integer" || form.type === "number";
const nameOf = (choice) => (typeof choice === "boolean" ? (choice ? "yes" : "no") : choice);

function choicesOf(form) {
  if (form.type === "boolean") return [true, false];
  return "const" in form ? [form.const] : form.enum;
}

/** The value in the first of the forms that can read the text. */
const parse = (text, forms) =>
  forms.map((form) => read(text, form)).find((value) => value !== undefined);

function read(text, form) {
  const choices = choicesOf(form);
  if (choices) return choices.find((choice) => nameOf(choice) === text.toLowerCase());
  if (form.type === "array") return text.split(",").flatMap((part) => part.trim() || []);
  if (!isNumeric(form)) return text;
  const { minimum = -Infinity, exclusiveMinimum = -Infinity, maximum = Number.MAX_VALUE } = form;
  const value = NUMERAL.test(text) ? Number(text) : NaN;
  const isInRange = value >= minimum && value > exclusiveMinimum && value <= maximum;
  return isInRange && (form.type === "number" || Number.isInteger(value)) ? value : undefined;
}

function wanted(forms, text) {
  const describe = (form) => (isNumeric(form) ? range(form) : `“${choicesOf(form).join("”, “")}”`);
  const advice = /\d[,\s]\d/.test(text) ? " Write it with no comma or space." : "";
  return `Give ${forms.map(describe).join(", or ")}.${advice}`;
}

function range({ type, minimum, exclusiveMinimum, maximum }) {
  const plain = (bound) => (bound < 1e6 ? bound : bound.toLocaleString("en", IN_WORDS));
  return [
    type === "integer" ? "a whole number" : "a number",
    minimum !== undefined && `from ${plain(minimum)}`,
    exclusiveMinimum !== undefined && `above ${plain(exclusiveMinimum)}`,
    maximum !== undefined && `up to ${plain(maximum)}`,
  ]
    .filter(Boolean)
    .join(" ");
}

function optionField(name, schema) {
  const forms = formsOf(schema);
  const help = [
    prose(schema.description ?? ""),
    forms[0].type === "array" && " Put commas between them.",
  ];
  return field(caption(name), control(name, forms, schema.default), help);
}

function control(name, forms, usual) {
  if (typeof usual === "boolean") return h("input", { name, type: "checkbox", checked: usual });
  if (!forms.every(choicesOf)) return h("input", { name, placeholder: usual, autocomplete: "off" });
  return h(
    "select",
    { name },
    !usual && h("option", { value: "" }, "automatic"),
    forms
      .flatMap(choicesOf)
      .map((choice) => h("option", { selected: choice === usual }, nameOf(choice))),
  );
}
