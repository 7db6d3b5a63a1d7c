// Everything that the console shows has an address: #/SCREEN/NAME?PARAMETERS. The parameter `log` is absent for "default".

import { DEFAULT_LOG, currentLog } from './log.js';

let note = null;

/** It is in the present log, unless `log` names another. Parameters that are absent or empty are left out. */
export function addressOf(screen, name = '', { log = currentLog(), ...others } = {}) {
  const parameters = { log: log === DEFAULT_LOG ? null : log, ...others };
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => (value ?? '') !== '')).toString();
  return `#/${screen}${name === '' ? '' : `/${encodeURIComponent(name)}`}${query && `?${query}`}`;
}

export function currentAddress() {
  const [, screen = '', name = '', query] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  const { log, ...parameters } = Object.fromEntries(new URLSearchParams(query));
  return { screen, name: decodeURIComponent(name), parameters };
}

/** The log that the address names, or null. */
export const logInAddress = () => new URLSearchParams(/\?(.*)/.exec(location.hash)?.[1]).get('log');

/** Shows the address, afresh if it is the present one. The next screen may show `news`: `{text, tone}`. */
export function go(address, news = null) {
  note = news;
  if (address !== location.hash) history.pushState(null, '', address);
  dispatchEvent(new HashChangeEvent('hashchange'));
}

export function takeNews() {
  const taken = note;
  note = null;
  return taken;
}

/** The present address, which names no log, with that one. */
export const withLog = (log) => `${location.hash.startsWith('#/') ? location.hash : '#/'}${location.hash.includes('?') ? '&' : '?'}log=${log}`;
