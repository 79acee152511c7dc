// Calls to the public API with the admin key, which is kept for this tab only.

const ROOT = new URL("..", import.meta.url); // so that a proxy may add a prefix
const STORED_KEY = "mallows-admin-key";
const UNREACHABLE = "The server does not answer. Is it still running?";

/** Fires "refused" when the server stops accepting the key. */
export const session = new EventTarget();

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const isSignedIn = () => sessionStorage.getItem(STORED_KEY) !== null;
export const signOut = () => sessionStorage.removeItem(STORED_KEY);

/** Keeps the key if the server takes it for the admin's. */
export async function signIn(key) {
  try {
    if (!/^[!-~]+$/.test(key)) throw new ApiError(401); // no header could carry it
    await send("GET", address("admin/fits"), { key });
  } catch (error) {
    if (error.status === 401) error.message = "That key is not valid.";
    if (error.status === 403) error.message = "That is not the admin key.";
    throw error;
  }
  sessionStorage.setItem(STORED_KEY, key);
}

/** A template tag that percent-encodes ids: path`recommend/${user}`. */
export const path = (parts, ...ids) => String.raw(parts, ...ids.map(encodeURIComponent));

export const get = (route, query) => call("GET", address(route, query));

export const post = (route, fields = {}) =>
  call("POST", address(route), { body: JSON.stringify(fields) });

export const upload = (route, query, body, onProgress) =>
  call("POST", address(route, query), { body, onProgress });

export const download = (route) => call("GET", address(route), { type: "blob" });

function address(route, query = {}) {
  return new URL(`${route}?${new URLSearchParams(query)}`, ROOT);
}

async function call(method, url, options) {
  try {
    return await send(method, url, { key: sessionStorage.getItem(STORED_KEY), ...options });
  } catch (error) {
    if (error.status === 401 && isSignedIn()) session.dispatchEvent(new Event("refused"));
    throw error;
  }
}

// XMLHttpRequest, because fetch cannot report the progress of an upload.
function send(method, url, { key, body, onProgress, type = "json" }) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, url);
    request.responseType = type;
    request.setRequestHeader("Authorization", `Bearer ${key}`);
    if (typeof body === "string") request.setRequestHeader("Content-Type", "application/json");
    if (onProgress) request.upload.onprogress = (sent) => onProgress(sent.loaded / sent.total);
    request.onerror = () => reject(new ApiError(0, UNREACHABLE));
    request.onload = () => {
      const { status, response } = request;
      if (status < 400) resolve(response);
      else reject(new ApiError(status, response?.detail ?? `The server answered ${status}.`));
    };
    request.send(body);
  });
}
