// The pieces that every view is laid out with.

import { h } from "../dom.js";

export const heading = (title, lead, ...tools) =>
  h("header.heading", h("div", h("h1", title), lead && h("p", lead)), tools);

export const card = ({ title, hint, tools }, ...content) =>
  h(
    "section.card",
    { "aria-label": title },
    h("header", h("div", h("h2", title), hint && h("p", hint)), tools),
    content,
  );

export const empty = (...content) => h("p.empty", content);

export const problem = (...content) => h("p.notice.bad", { role: "alert" }, content);

/** `tone` is good, warn, bad, accent or plain. */
export const badge = (tone, text) => h(`span.badge.${tone}`, text);

/** Named values, as large "tiles" or small "facts". */
export const figures = (look, values) =>
  h(
    `dl.${look}`,
    Object.entries(values).map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );

export const table = (headers, rows) =>
  h(
    "table",
    h(
      "thead",
      h(
        "tr",
        headers.map((header) => h("th", { scope: "col" }, header)),
      ),
    ),
    h("tbody", rows),
  );

export const row = (key, ...cells) =>
  h(
    "tr",
    { "data-key": key },
    cells.map((cell) => h("td", cell)),
  );
