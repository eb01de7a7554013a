export const ROOT = "/api/v1/";

export class ApiError extends Error {
  /** @param {number} status 0 when the server could not be reached. @param {any} [body] */
  constructor(status, body) {
    super(explain(status, body));
    this.status = status;
    /** @type {string | undefined} */
    this.code = body?.code;
  }

  /** Whether the same request may work later. */
  get passing() {
    return this.status === 0 || this.status === 401 || this.status >= 500;
  }
}

/** @param {number} status @param {any} body */
function explain(status, body) {
  if (status === 0) return "The server cannot be reached.";
  if (status === 401) return "Your sign-in has expired.";
  if (!body) return `The server answered with error ${status}.`;
  return (
    body.detail ??
    Object.entries(body)
      .map(([field, text]) => `${field}: ${text}`)
      .join(" ")
  );
}

/** Read afresh for each call, because signing in again changes it. */
export const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ?? "";

/** @param {string} url @param {RequestInit} [options] */
export async function request(url, options) {
  const response = await fetch(url, options).catch(() => Promise.reject(new ApiError(0)));
  if (!response.ok) throw new ApiError(response.status, await response.json().catch(() => null));
  return response;
}

/**
 * @param {string} method @param {string} path @param {object} [body]
 * @returns {Promise<any>} null for an empty answer.
 */
export async function call(method, path, body) {
  const headers = { "Content-Type": "application/json", "X-CSRFToken": csrfToken() };
  const response = await request(ROOT + path, {
    method,
    headers,
    body: body && JSON.stringify(body),
  });
  const text = await response.text().catch(() => Promise.reject(new ApiError(0)));
  return text ? JSON.parse(text) : null;
}

/** Let the page's own bugs through; keep the API's errors. @param {unknown} error */
export function apiError(error) {
  if (error instanceof ApiError) return error;
  throw error;
}

/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
