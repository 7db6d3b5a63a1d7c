// Calls the node's JSON API. Credentials live in this module's memory and nowhere else.

import { currentLog, inThisLog } from './log.js';

const PATIENCE_MILLIS = 30_000;

let authorization = null;
let onUnauthenticated = () => {};

export class ApiError extends Error {
  /** `status` is 0 if no answer came. `details` are those of a google.rpc.Status. */
  constructor(message, status, details = []) {
    super(message);
    const typed = (name) => details.find((one) => one['@type'].endsWith(`.${name}`));
    this.status = status;
    this.detail = typed('Error') ?? {};
    this.receipt = typed('Receipt');
  }

  /** Whether a change that failed so may have been made all the same. */
  get isInDoubt() {
    return this.status === 0 || this.status >= 500;
  }
}

export function whenUnauthenticated(listener) {
  onUnauthenticated = listener;
}

export const isSignedIn = () => authorization !== null;

/** Keeps the credentials only if the node accepts them. Without a user, the secret is a token. */
export async function signIn(user, secret) {
  const header = user ? `Basic ${toBase64(`${user}:${secret}`)}` : `Bearer ${secret.trim()}`;
  await post('Cluster/FindLeader', {}, { Authorization: header }, PATIENCE_MILLIS);
  authorization = header;
}

export const toBase64 = (text) => btoa(Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join(''));

/** A random UUID. Browsers offer their own only to pages under TLS or on loopback. */
export function newId() {
  const digit = (mask, base) => (base | (crypto.getRandomValues(new Uint8Array(1))[0] & mask)).toString(16);
  return 'xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx'.replace(/[xy]/g, (place) => (place === 'x' ? digit(15, 0) : digit(3, 8)));
}

export async function call(method, request = {}, patienceMillis = PATIENCE_MILLIS) {
  return (await stream(method, request, patienceMillis))[0];
}

/** Every message of a call to the present log that ends by itself. */
export function stream(method, request, patienceMillis = PATIENCE_MILLIS) {
  return inThisLog(send(method, request, { 'Tidemark-Log': currentLog() }, patienceMillis));
}

/** For what is the same in every log: the nodes, the users and the logs themselves. */
export async function callCluster(method, request = {}, patienceMillis = PATIENCE_MILLIS) {
  return (await send(method, request, {}, patienceMillis))[0];
}

async function send(method, request, headers, patienceMillis) {
  const used = authorization;
  try {
    return await post(method, request, { ...headers, ...(used && { Authorization: used }) }, patienceMillis);
  } catch (error) {
    if (error.status === 401 && used === authorization) {
      authorization = null;
      onUnauthenticated();
    }
    throw error;
  }
}

async function post(method, request, headers, patienceMillis) {
  let response, text;
  try {
    response = await fetch(`v1/${method}`, {
      method: 'POST',
      credentials: 'omit', // Or the browser would answer a 401 with a dialog of its own.
      headers: { 'Content-Type': 'application/json', ...headers },
      body: JSON.stringify(request),
      signal: AbortSignal.timeout(patienceMillis),
    });
    text = await response.text();
  } catch {
    throw new ApiError('No answer came from this node.', 0);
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
  const role = code === 403 && /without the (\w+) role/.exec(status.message)?.[1];
  const message = role ? `This needs the ${role} role, which you do not have.` : status.message;
  return new ApiError(message ?? `The request failed with status ${code}.`, code, status.details);
}
