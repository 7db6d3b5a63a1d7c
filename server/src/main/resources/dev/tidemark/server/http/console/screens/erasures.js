// Shows the record of erasures.

import { call } from '../core/api.js';
import { h } from '../core/dom.js';
import { count, plural } from '../core/format.js';
import { PERIOD_MILLIS, POLL_PATIENCE_MILLIS, Resource } from '../core/resource.js';
import { badge, bar, card, empty, facts, heading, link, table } from '../parts/widgets.js';

const PAGE = 10;

/** Each reading asks every node. */
const PERIOD = 3 * PERIOD_MILLIS;

export function erasures({ parameters: { through }, signal }) {
  const load = () => call('Retention/ListErasures', { through, limit: PAGE + 1 }, POLL_PATIENCE_MILLIS);
  return [
    heading('Erasures', 'What has been erased, by whom, and how far that has come. The newest is first.'),
    new Resource(load, signal, PERIOD).view(({ erasures: found }) => [
      found.length > 0 ? found.slice(0, PAGE).map(record) : card(empty('Nothing has been erased.')),
      bar(through && link('erasures', '', 'Newest'), found[PAGE] && link('erasures', '', 'Older', { through: found[PAGE].position })),
    ]),
  ];
}

function outcome({ finishTime, everywhere, nodes, propagators }) {
  if (!finishTime && (everywhere || nodes.some((node) => !node.done))) return 'PENDING';
  return everywhere && propagators.some((one) => one.state === 'NOT_CLEANED') ? 'INCOMPLETE' : 'ERASED';
}

function record(erasure) {
  const { position, stream, tagHash, propagators } = erasure;
  const nodes = (done) => erasure.nodes.filter((node) => node.done === done).map((node) => node.id).join(', ');
  return h('section', { class: 'card', key: position },
    bar(h('h2', {}, link('erasures', '', `Erasure ${count(position)}`, { through: position })), badge(outcome(erasure))),
    facts({
      Stream: stream,
      'Hash of the tag': tagHash,
      Ordered: `${erasure.time}${erasure.user && ` by ${erasure.user}`}`,
      Finished: erasure.finishTime,
      Covers: `${plural(erasure.events, 'event')} in ${plural(erasure.streams, 'stream')}`,
      'Further events': erasure.furtherEvents > 0 && count(erasure.furtherEvents),
      Options: [erasure.keepFacts && 'keep facts', erasure.everywhere && 'everywhere'].filter(Boolean).join(', '),
      'Done on': nodes(true),
      'Not yet on': nodes(false),
    }),
    propagators.length > 0 && table(['Propagator', 'State', '*Detail'], propagators, (one) => [link('propagators', one.name), badge(one.state), one.detail]),
    h('details', {}, h('summary', {}, 'Out of reach'), erasure.notReached.map((place) => h('p', {}, place))));
}
