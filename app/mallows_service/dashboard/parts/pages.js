// Long lists, a page at a time.

import { h } from "../dom.js";
import { number } from "../format.js";
import { region } from "./region.js";

/** A region that draws what `load({ n, offset })` gives as `{ content, total }`. */
export function paged(n, load) {
  let offset = 0;
  const part = region(async () => {
    const from = offset;
    const { content, total } = await load({ n, offset: from });
    const turn = (text, to) =>
      h("button", { disabled: to < 0 || to >= total, onclick: () => go(to) }, text);
    const extent = `${number(from + 1)}–${number(Math.min(from + n, total))} of ${number(total)}`;
    return [
      content,
      (total > n || from > 0) &&
        h("div.pager", turn("Previous", from - n), h("small", extent), turn("Next", from + n)),
    ];
  });

  async function go(to) {
    offset = to;
    await part.refresh();
    if (part.element.getBoundingClientRect().top < 0) part.element.scrollIntoView();
  }

  return { ...part, rewind: () => go(0) };
}
