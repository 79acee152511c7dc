// The choice between what a user would rank highest and what they would pick up.

import { h } from "../dom.js";

const CHOICES = [
  ["Blend", {}, "The default: likely to want, and likely to like"],
  ["Preference", { interest: 0 }, "The pure CP ranking: interest=0"],
  ["Interest", { interest: 1 }, "Only what they are likely to pick up: interest=1"],
];

/** `options()` gives the chosen parameters of /recommend. */
export function interestSwitch(onChange) {
  let chosen = CHOICES[0][1];
  const choices = CHOICES.map(([text, options, title]) => {
    const onchange = () => {
      chosen = options;
      onChange();
    };
    const checked = options === chosen;
    return h(
      "label",
      { title },
      h("input", { type: "radio", name: "interest", checked, onchange }),
      text,
    );
  });
  const element = h("div.switch", { role: "radiogroup", "aria-label": "Rank by" }, choices);
  return { element, options: () => chosen };
}
