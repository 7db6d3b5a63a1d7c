// An append's receipt, as a timeline of who passed when.

import { h } from '../core/dom.js';
import { count, duration, seconds, time } from '../core/format.js';
import { badge, card, link, muted, table, tag, verdict } from './widgets.js';

export function receiptCard(receipt) {
  const { outcome, position, policies, propagators, replicas, replayed } = receipt;
  const waited = Math.max(seconds(receipt.waited), ...propagators.map((one) => seconds(one.passedAfter)));
  const when = (one) => (one.passed ? seconds(one.passedAfter) : Infinity);
  const written = [replayed ? 'It had been written already, at ' : 'Written at ', link('event', position, `position ${count(position)}`), '. '];
  return card(h('h2', {}, 'Receipt'),
    outcome === 'UNSATISFIED' ? [verdict('bad', written, `But ${policies.join(' and ')} was not met.`), muted(receipt.message)]
      : verdict('good', written, outcome === 'SATISFIED' ? `${policies.join(' and ')} was met after ${duration(receipt.waited)}.` : 'No policy applied.'),
    propagators.length > 0 && table(['Propagator', 'Result', '*Time from the commit'], propagators.toSorted((a, b) => when(a) - when(b)), (one) => [
      link('propagators', one.name),
      one.passed ? badge('PASSED') : [tag('not passed', 'bad'), badge(one.state)],
      [
        h('progress', { class: one.passed ? 'series-0' : 'faint', 'aria-hidden': 'true', value: one.passed && waited > 0 ? when(one) / waited : 1 }),
        one.passed ? time(when(one)) : `still ${count(one.lag)} behind after ${time(waited)}`,
        one.error && h('p', {}, h('code', {}, one.error)),
      ],
    ]),
    replicas && muted(`It needed ${count(replicas.needed)} of the nodes. These had applied it: ${replicas.applied.join(', ')}.`));
}
