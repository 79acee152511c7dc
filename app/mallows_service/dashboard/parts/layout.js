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

/** The server's words, in which backticks enclose names. */
export const prose = (text) =>
  text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));

/** With `full`, the share that fills it, a bar only compares, and so has no track. */
export const meter = (text, share, full) =>
  h(
    "div.meter",
    h("span", text),
    h(full ? "div.bar" : "div.bar.tracked", { "--share": share / (full || 1) }),
  );

/** A list with a line for each entry. */
export const rows = (entries, draw) =>
  h(
    "ul.rows",
    entries.map((entry, index) => h("li", draw(entry, index))),
  );

/** `tone` is good, warn, bad, accent or plain. */
export const badge = (tone, text) => h(`span.badge.${tone}`, text);

/** Named values, as large "tiles" or small "facts". Those that are missing are left out. */
export const figures = (look, values) =>
  h(
    `dl.${look}`,
    Object.entries(values).map(([name, value]) => value && h("div", h("dt", name), h("dd", value))),
  );

export const table = (headers, body) =>
  h(
    "table",
    h(
      "thead",
      h(
        "tr",
        headers.map((header) => h("th", { scope: "col" }, header)),
      ),
    ),
    h("tbody", body),
  );

export const row = (key, ...cells) =>
  h(
    "tr",
    { "data-key": key },
    cells.map((cell) => h("td", cell)),
  );
