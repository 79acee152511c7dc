// A part of a page that shows what the server says, with its loading and error states.

import { h, patch } from "../dom.js";
import { problem } from "./layout.js";

// Counting a large store is slow, so a poll rests for a multiple of the time that it took.
const REST = 3;
const LONGEST_MS = 30_000;

/**
 * Draws what `load` resolves to, now and at each `refresh()`; only the latest request counts.
 * With `every`, it also refreshes after that many milliseconds for as long as it is on the page.
 */
export function region(load, { every } = {}) {
  const content = h("div.stack", h("p.loading", { role: "status" }, "Loading…"));
  const trouble = h("div.slot");
  const element = h("div.region", { tabindex: -1 }, trouble, content);
  let latest = 0;
  let timer;
  let isDrawn = false;

  async function refresh() {
    const turn = ++latest;
    const started = performance.now();
    clearTimeout(timer);
    const [outcome] = await Promise.allSettled([load()]);
    if (turn !== latest) return;
    const hadFocus = element.contains(document.activeElement);
    if (outcome.status === "fulfilled") {
      patch(trouble, []);
      patch(content, outcome.value);
      isDrawn = true;
    } else {
      const retry = h("button", { onclick: refresh }, "Try again");
      patch(trouble, problem(h("span", outcome.reason.message), retry));
      if (!isDrawn) patch(content, []);
    }
    if (hadFocus && !element.contains(document.activeElement)) {
      element.focus({ preventScroll: true });
    }
    const took = performance.now() - started;
    if (every) timer = setTimeout(poll, Math.max(every, Math.min(REST * took, LONGEST_MS)));
  }

  function poll() {
    if (!element.isConnected) return;
    if (document.hidden) timer = setTimeout(poll, every);
    else refresh();
  }

  refresh();
  return { element, refresh };
}

/** Calls `load` only when its argument differs from that of its last success. */
export function remembered(load) {
  let last;
  return async (key) => {
    if (!last || last.key !== key) last = { key, value: await load(key) };
    return last.value;
  };
}
