// Turns the API's values into text for people.

export const word = (constant) => constant.toLowerCase().replaceAll('_', '-');
export const count = (value) => Number(value).toLocaleString('en-US', { maximumFractionDigits: 1 });
export const plural = (value, noun) => `${count(value)} ${noun}${Number(value) === 1 ? '' : 's'}`;

/** From a Protobuf duration, such as "1.5s". An absent one is 0. */
export const seconds = (duration) => parseFloat(duration ?? '0');

export function time(inSeconds) {
  const millis = inSeconds * 1000;
  return millis >= 1000 ? `${count(inSeconds)} s` : `${count(millis < 10 ? millis : Math.round(millis))} ms`;
}

/** Base64 as text, or as hexadecimal if it is not UTF-8. */
export function payload(base64) {
  const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    return `(binary) ${Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join(' ')}`;
  }
}

export const namedBy = (policy) => [...new Set([...policy.all, ...policy.anyOf])];

export function rule(policy) {
  const needs = [
    policy.all.length > 0 && policy.all.join(', '),
    policy.any > 0 && `any ${policy.any} of ${policy.anyOf.join(', ')}`,
    policy.allReplicas ? 'every voter' : policy.replicas > 0 && plural(policy.replicas, 'replica'),
  ].filter(Boolean);
  return `Waits up to ${time(seconds(policy.timeout))} for ${needs.join(' and ')}`;
}
