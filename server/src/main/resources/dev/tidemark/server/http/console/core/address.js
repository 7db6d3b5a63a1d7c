// Everything that the console shows has an address: #/SCREEN/NAME?PARAMETERS.

let note = null;

/** Parameters that are absent or empty are left out. */
export function addressOf(screen, name = '', parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => (value ?? '') !== '')).toString();
  return `#/${screen}${name === '' ? '' : `/${encodeURIComponent(name)}`}${query && `?${query}`}`;
}

export function currentAddress() {
  const [, screen = '', name = '', query] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { screen, name: decodeURIComponent(name), parameters: Object.fromEntries(new URLSearchParams(query)) };
}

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
