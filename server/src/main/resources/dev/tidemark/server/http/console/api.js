// Calls the node's JSON API. Credentials live in this module's memory and nowhere else.

const PATIENCE_MILLIS = 30_000;

let authorization = null;
let onUnauthenticated = () => {};

export class ApiError extends Error {
  /** `detail` is the typed tidemark.v1.Error, or empty. */
  constructor(message, status, detail = {}) {
    super(message);
    this.status = status;
    this.detail = detail;
  }
}

export function whenUnauthenticated(listener) {
  onUnauthenticated = listener;
}

export const isSignedIn = () => authorization !== null;

/** Keeps the credentials only if the node accepts them. Without a user, the secret is a token. */
export async function signIn(user, secret) {
  const bytes = new TextEncoder().encode(`${user}:${secret}`);
  const header = user ? `Basic ${btoa(String.fromCharCode(...bytes))}` : `Bearer ${secret.trim()}`;
  await post('Cluster/FindLeader', {}, header);
  authorization = header;
}

export async function call(method, request = {}) {
  return (await stream(method, request))[0];
}

/** Every message of a call that ends by itself. */
export async function stream(method, request) {
  try {
    return await post(method, request, authorization);
  } catch (error) {
    if (error.status === 401) {
      authorization = null;
      onUnauthenticated();
    }
    throw error;
  }
}

async function post(method, request, header) {
  let response, text;
  try {
    response = await fetch(`v1/${method}`, {
      method: 'POST',
      credentials: 'omit', // Or the browser would answer a 401 with a dialog of its own.
      headers: { 'Content-Type': 'application/json', ...(header && { Authorization: header }) },
      body: JSON.stringify(request),
      signal: AbortSignal.timeout(PATIENCE_MILLIS),
    });
    text = await response.text();
  } catch {
    throw new ApiError('This node does not answer.', 0);
  }
  if (!response.ok) {
    throw failure(statusIn(text), response.status);
  }
  const messages = text.split('\n').filter(Boolean).map((line) => JSON.parse(line));
  if (messages.at(-1)?.error) {
    throw failure(messages.at(-1).error, response.status);
  }
  return messages;
}

/** A proxy in between may answer with anything. */
function statusIn(text) {
  try {
    return JSON.parse(text);
  } catch {
    return {};
  }
}

function failure(status, code) {
  return new ApiError(status.message ?? `The request failed with status ${code}.`, code, status.details?.[0]);
}
