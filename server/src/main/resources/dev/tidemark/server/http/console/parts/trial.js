// What a source would make of the live log.

import { h } from '../core/dom.js';
import { count, plural } from '../core/format.js';
import { card, expandable, link, table, verdict } from './widgets.js';

export function trialCard({ rows, rowCount, emittedEvents: emitted, emittedCount, failures, failureCount, events, position, complete }) {
  const part = (title, shown, total, content) => shown.length > 0
    && [h('h3', {}, shown.length < total ? `${title}: the first ${count(shown.length)} of ${count(total)}` : title), content];
  const at = (one) => link('event', one.position, count(one.position));
  return card(h('h2', {}, 'Trial'),
    verdict(failureCount > 0 ? 'bad' : complete ? 'good' : 'warn',
      `It read ${plural(events, 'event')}, ${complete ? 'to the end of the log' : `and was cut short at position ${count(position)}`}. `,
      `That gave ${plural(rowCount, 'row')}, ${plural(emittedCount, 'derived event')} and ${plural(failureCount, 'failure')}. Nothing was stored.`),
    part('Failures', failures, failureCount, table(['#Position', 'Type', '*Error'], failures, (one) => [at(one), one.type, h('code', {}, one.error)])),
    part('Rows', rows, rowCount, table(['Key', '*State'], rows, (row) => [row.key, expandable(row.state)])),
    part('Derived events', emitted, emittedCount,
      table(['#From', 'Stream', 'Type', '*Data'], emitted, (one) => [at(one), one.stream, one.type, expandable(one.data)])));
}
