// Stands in for the screens of a log that the user cannot work in.

import { h } from '../core/dom.js';
import { currentLog } from '../core/log.js';
import { card, heading, link } from '../parts/widgets.js';

/** `why` is "unknown" or "no-role". */
export function noSuchLog(why) {
  const log = `“${currentLog()}”`;
  return [
    heading('No such log', why === 'unknown' ? `There is no log ${log}. It may have been deleted.` : `There is no log ${log} in which you have a role.`),
    card(h('p', {}, 'Choose another at the top, or ', link('logs', '', 'see all logs'), '.')),
  ];
}
