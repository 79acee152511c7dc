// This tab's imports. One goes on when its view is left, and the tab keeps its outcome.

import { upload } from "../api.js";
import { kept } from "../kept.js";

const REMEMBERED = 10;

const log = kept("imports", []);
const running = new Map(); // the share that each has sent, by id
let refused; // the last import with its bytes, while its bad rows could yet be skipped

/** Fires "change" as imports start, advance and end. */
export const imports = new EventTarget();

/**
 * The newest first, each with its `report`, its `problem`, or the share `sent` so far. One that has
 * none of them was cut off by a reload.
 */
export const pastImports = () =>
  log.get().map((entry) => ({
    ...entry,
    sent: running.get(entry.id),
    canSkip: entry.id === refused?.id,
  }));

export async function importFile(name, bytes, options) {
  const id = Date.now();
  const announce = () => imports.dispatchEvent(new Event("change"));
  const end = (outcome) =>
    log.set(log.get().map((entry) => (entry.id === id ? { ...entry, ...outcome } : entry)));

  function advance(share) {
    running.set(id, share);
    announce();
  }

  refused = undefined;
  log.set([{ id, name }, ...log.get()].slice(0, REMEMBERED));
  advance(0);
  try {
    end({ report: await upload("admin/imports", options, bytes, advance) });
  } catch (error) {
    if (error.problem.good_row_count) refused = { id, name, bytes, options };
    end({ problem: { ...error.problem, status: error.status, detail: error.message } });
    throw error;
  } finally {
    running.delete(id);
    announce();
  }
}

export const skipBadRows = () =>
  importFile(refused.name, refused.bytes, { ...refused.options, skip_bad_rows: true });

addEventListener("beforeunload", (event) => {
  if (running.size) event.preventDefault();
});
