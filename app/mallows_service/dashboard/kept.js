// What the tab remembers across views and reloads, until it is closed or the admin signs out.

/** A JSON value under this name. */
export const kept = (name, fallback) => ({
  get: () => JSON.parse(sessionStorage.getItem(`mallows-${name}`)) ?? fallback,
  set: (value) => sessionStorage.setItem(`mallows-${name}`, JSON.stringify(value)),
});

export function forgetAll() {
  for (const name of Object.keys(sessionStorage)) {
    if (name.startsWith("mallows-")) sessionStorage.removeItem(name);
  }
}
