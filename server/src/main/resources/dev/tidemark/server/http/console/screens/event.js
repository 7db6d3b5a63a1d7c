// Shows one event, whole.

import { h } from '../core/dom.js';
import { count, payload, plural } from '../core/format.js';
import { Resource } from '../core/resource.js';
import { eventAt } from '../parts/events.js';
import { card, empty, facts, heading, link, tag, verdict } from '../parts/widgets.js';

export function event({ name: position, signal }) {
  return [
    heading(`Event ${position}`, 'The event at this position of the log.'),
    card(new Resource(() => eventAt(position), signal).view((found) => (found ? details(found)
      : empty('There is no such event: it has been removed, is yet to be written, or is not yours to read.')))),
  ];
}

function details(found) {
  const metadata = payload(found.metadata);
  const correlation = correlationIn(metadata.text);
  return [
    found.redacted && verdict('warn', 'It has been erased with its facts kept, so its data and metadata are gone.'),
    facts({
      Stream: link('streams', found.stream),
      Revision: link('streams', found.stream, count(found.revision), { from: found.revision }),
      Position: link('streams', '', count(found.position), { from: found.position }),
      Type: link('streams', '', found.type, { type: found.type }),
      Tags: found.tags.length > 0 && found.tags.map((one, i) => [i > 0 && ', ', link('streams', '', one, { tag: one })]),
      'Correlation id': correlation && link('streams', '', correlation, { correlation, order: 'oldest' }),
      'Links to': found.target && link('event', found.target.position, `${found.target.type} in ${found.target.stream}`),
      Id: found.id,
      Committed: found.commitTime,
      'Event time': found.eventTime,
      'Content type': found.contentType,
    }),
    part('Data', payload(found.data, found.contentType)),
    part('Metadata', metadata),
  ];
}

function part(title, { text, isBinary, bytes }) {
  return [h('h2', {}, title, ' ', tag(`${plural(bytes, 'byte')}${isBinary ? ', in hexadecimal' : ''}`)), bytes > 0 && h('pre', {}, text)];
}

/** Metadata may be any bytes. */
function correlationIn(text) {
  try {
    const id = JSON.parse(text).$correlationId;
    return typeof id === 'string' && id;
  } catch {
    return false;
  }
}
