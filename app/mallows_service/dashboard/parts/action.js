// What the admin does with a button. It happens once, and its wait and its failure are in sight.

import { h } from "../dom.js";
import { sentence } from "../format.js";
import { problem, prose } from "./layout.js";

const DOUBLE_TAP_MS = 500;

const main = document.querySelector("main");
const activity = document.querySelector("#activity");
let holder; // the action for which the view is busy

/** The second click of a double click. A touch screen does not count its taps. */
export const isRepeat = (event) => event.detail > 1;

/**
 * An event handler that runs `command`, while `doing` stands at the foot of the window. The view
 * takes no other action until it ends, nor so soon that a second tap could hit a new button.
 */
export const action = (doing, command) => async (event) => {
  event.preventDefault();
  if (holder || isRepeat(event)) return;
  const own = { rest: new Promise((resolve) => setTimeout(resolve, DOUBLE_TAP_MS)) };
  const line = h("p.notice.plain.busy", { role: "status" }, `${doing}…`);
  holder = own;
  main.setAttribute("aria-busy", "true");
  dismissFailures();
  activity.append(line);
  try {
    await command();
    line.remove();
  } catch (error) {
    const dismiss = h("button", { onclick: dismissFailures }, "Dismiss");
    const cause = prose(error.message);
    line.replaceWith(problem(h("span", h("b", sentence(`${doing} failed`)), " ", cause), dismiss));
  }
  await release(own);
};

/** Frees the next view. An action that is still running reports there. */
export function leaveActions() {
  dismissFailures();
  if (holder) release(holder);
}

async function release(own) {
  await own.rest;
  if (holder !== own) return;
  holder = undefined;
  main.removeAttribute("aria-busy");
}

function dismissFailures() {
  for (const failure of activity.querySelectorAll(".bad")) failure.remove();
}
