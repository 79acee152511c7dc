// Calls to the public API with the admin key, which is kept for this tab only.

import { kept } from "./kept.js";

const ROOT = new URL("..", import.meta.url); // so that a proxy may add a prefix
const PATIENCE_MS = 120_000;
const UNREACHABLE = "The server does not answer. Is it still running?";
const TOO_SLOW = "The server has not answered in two minutes. It may still finish the work.";

const adminKey = kept("key", null);

/** Fires "refused" when the server stops accepting the key. */
export const session = new EventTarget();

export class ApiError extends Error {
  /** `problem` is the body of the server's refusal. */
  constructor(status, message, problem = {}) {
    super(message);
    Object.assign(this, { status, problem });
  }
}

export const isSignedIn = () => adminKey.get() !== null;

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
  adminKey.set(key);
}

export const get = (route, query) => call("GET", address(route, query));

/** For a route that ends in an id. That goes in the query, since proxies and browsers tidy paths. */
export const getById = (route, id, query) => get(`${route}/-`, { id, ...query });

export const post = (route, fields = {}) =>
  call("POST", address(route), { body: JSON.stringify(fields) });

export const upload = (route, query, body, onProgress) =>
  call("POST", address(route, query), { body, onProgress, timeout: 0 });

export const download = (route) => call("GET", address(route), { type: "blob", timeout: 0 });

function address(route, query = {}) {
  return new URL(`${route}?${new URLSearchParams(query)}`, ROOT);
}

async function call(method, url, options) {
  try {
    return await send(method, url, { key: adminKey.get(), ...options });
  } catch (error) {
    if (error.status === 401 && isSignedIn()) session.dispatchEvent(new Event("refused"));
    throw error;
  }
}

// XMLHttpRequest, because fetch cannot report the progress of an upload.
function send(method, url, { key, body, onProgress, type = "json", timeout = PATIENCE_MS }) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, url);
    Object.assign(request, { responseType: type, timeout });
    request.setRequestHeader("Authorization", `Bearer ${key}`);
    if (typeof body === "string") request.setRequestHeader("Content-Type", "application/json");
    if (onProgress) request.upload.onprogress = (sent) => onProgress(sent.loaded / sent.total);
    request.onerror = () => reject(new ApiError(0, UNREACHABLE));
    request.ontimeout = () => reject(new ApiError(0, TOO_SLOW));
    request.onload = () => {
      if (request.status < 400) resolve(request.response);
      else refusal(request).then(reject);
    };
    request.send(body);
  });
}

async function refusal({ status, response }) {
  const isBlob = response instanceof Blob;
  const problem = isBlob ? await new Response(response).json().catch(() => null) : response;
  if (problem?.detail) return new ApiError(status, problem.detail, problem);
  const cause = status === 413 ? "refuses a file of this size" : `answered ${status}`;
  return new ApiError(status, `A proxy in front of the server ${cause}.`);
}
