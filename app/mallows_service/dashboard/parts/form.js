// Forms. Whether the page or the server finds a fault, it is marked at its field.

import { h } from "../dom.js";
import { caption, sentence } from "../format.js";
import { action, isRepeat } from "./action.js";
import { prose } from "./layout.js";

export class FieldError extends Error {
  /** `faults` has a message for each field's name. */
  constructor(faults) {
    super(Object.values(faults).join(" "));
    this.faults = faults;
  }
}

export function field(label, control, help) {
  const id = `field-${control.name}`;
  control.id = id;
  control.setAttribute("aria-describedby", `${id}-fault ${id}-help`);
  return h(
    "div.field",
    h("label", { for: id }, label),
    control,
    h("small.fault.slot", { id: `${id}-fault`, role: "alert" }),
    h("small", { id: `${id}-help` }, help),
  );
}

/** A form whose `button` runs `submit` as an action. */
export function form(selector, { button, doing, submit }, ...content) {
  const element = h(
    `form.${selector}`,
    {
      novalidate: true,
      onsubmit: action(doing, attempt),
      oninput: (event) => mark(event.target, ""),
    },
    content,
    h("button.primary", { onclick: (event) => !isRepeat(event) }, button),
  );

  async function attempt() {
    for (const control of element.querySelectorAll("[aria-invalid]")) mark(control, "");
    try {
      await submit(element);
    } catch (error) {
      const faults = Object.entries(error.faults ?? faultsIn(error, element));
      if (!faults.length || !element.isConnected) throw error;
      for (const [name, message] of faults) mark(element.elements[name], message);
      const first = element.querySelector("[aria-invalid]");
      first.focus({ preventScroll: true });
      first.parentElement.scrollIntoView({ block: "center" });
    }
  }

  return element;
}

export function mark(control, message) {
  control.parentElement.querySelector(".fault").replaceChildren(...(message && prose(message)));
  if (!message) return control.removeAttribute("aria-invalid");
  control.setAttribute("aria-invalid", "true");
  control.closest("details")?.setAttribute("open", "");
}

/** The causes of a refusal that concern a field. One about several names them in its words. */
function faultsIn(error, { elements }) {
  const isField = (name) => elements.namedItem(name) !== null;
  const faults = {};
  for (const { field, message } of error.problem?.errors ?? []) {
    const name = `${field} ${message}`.match(/\w+/g).find(isField);
    const plain = message
      .replace(/^(Input|String|List) should/, "This should")
      .replace(/\b(\w+)=(\w+)/g, (_, option, value) => `${caption(option)} “${value}”`)
      .replace(/\b\w+_\w+/g, (word) => (isField(word) ? caption(word) : word));
    if (name) faults[name] = sentence(plain);
  }
  return faults;
}
