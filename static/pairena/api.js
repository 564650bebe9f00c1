// Calls to the JSON API. A refusal is thrown, with words that a voter can be shown.

export class Refused extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

const TIMEOUT_MS = 20_000;

export async function call(method, url, body) {
  let response;
  try {
    response = await fetch(url, {
      method,
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
  } catch {
    throw new Refused("The server cannot be reached.", 0);
  }
  if (response.status === 204) return null;
  const data = await response.json().catch(() => ({}));
  if (response.ok) return data;
  const message = typeof data.detail === "string" ? data.detail : "The server could not do that.";
  throw new Refused(message, response.status);
}

export const post = (url, body = {}) => call("POST", url, body);
