// Titles for the items that a reply names by id alone.

import { getById } from "../api.js";

export class Titles {
  #known = new Map();

  get(item) {
    return this.#known.get(item) || item;
  }

  /** Takes the titles that these entries carry. */
  note(entries) {
    for (const { item, title } of entries) this.#known.set(item, title);
  }

  /** Asks for those that are missing. An item that has gone keeps its id for a title. */
  async fetch(items) {
    const missing = [...new Set(items)].filter((item) => !this.#known.has(item));
    const replies = await Promise.allSettled(missing.map((item) => getById("items", item)));
    this.note(replies.flatMap((reply) => reply.value ?? []));
  }
}
