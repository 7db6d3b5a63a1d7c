// Turns the API's values into text for people. What is not known is a dash, and never a zero.

export const UNKNOWN = '–';

export const word = (constant) => constant.toLowerCase().replaceAll('_', '-');
export const count = (value) => (value == null ? UNKNOWN : Number(value).toLocaleString('en-US', { maximumFractionDigits: 1 }));
export const plural = (value, noun) => `${count(value)} ${noun}${Number(value) === 1 ? '' : 's'}`;
export const clockTime = (millis) => new Date(millis).toLocaleTimeString('en-GB');

/** From a Protobuf duration, such as "1.5s". An absent one is 0. */
export const seconds = (duration) => parseFloat(duration ?? '0');

export function time(inSeconds) {
  const [size, unit] = [[86_400, 'd'], [3600, 'h'], [60, 'min']].find(([one]) => inSeconds >= 2 * one) ?? [1, 's'];
  const millis = inSeconds * 1000;
  return millis >= 1000 ? `${count(inSeconds / size)} ${unit}` : `${count(millis < 10 ? millis : Math.round(millis))} ms`;
}

export const duration = (value) => time(seconds(value));

const TEXT_TYPE = /^text\/|[/+-](json|xml|yaml)\s*(;|$)/i;

/** Base64 as `{text, isBinary, bytes}`. It is hexadecimal unless both its type, if any, and its bytes are those of text. */
export function payload(base64, contentType = null) {
  const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
  const text = new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes);
  const isBinary = bytes.length > 0 && ((contentType !== null && !TEXT_TYPE.test(contentType))
    || /[^\P{Cc}\t\n\r]|^\ufeff/u.test(text) || new TextEncoder().encode(text).join() !== bytes.join());
  return { text: isBinary ? Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join(' ') : text, isBinary, bytes: bytes.length };
}

export const namedBy = (policy) => [...new Set([...policy.all, ...policy.anyOf])];

export function rule(policy) {
  const needs = [
    policy.all.length > 0 && policy.all.join(', '),
    policy.any > 0 && `any ${policy.any} of ${policy.anyOf.join(', ')}`,
    policy.allReplicas ? 'every voter' : policy.replicas > 0 && plural(policy.replicas, 'replica'),
  ].filter(Boolean);
  return `Waits up to ${duration(policy.timeout)} for ${needs.join(' and ')}${policy.scope === 'STREAM' ? ', within the append’s own streams' : ''}`;
}
