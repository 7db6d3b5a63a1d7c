// The choice of log, which is out of sight for a user who has only "default".

import { h, update } from '../core/dom.js';
import { DEFAULT_LOG, currentLog } from '../core/log.js';

/** `names` are the user's logs. `choose` gets the one that they pick. */
export function showChooser(place, names, choose) {
  const offered = [...new Set([...names, currentLog()])];
  place.hidden = offered.every((name) => name === DEFAULT_LOG);
  const list = place.querySelector('select');
  update(list, offered.map((name) => h('option', { key: name, value: name }, name)));
  // Setting it again would move the cursor of a list that is open.
  if (list.value !== currentLog()) list.value = currentLog();
  list.onchange = () => choose(list.value);
}
