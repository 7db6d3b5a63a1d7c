// Browses streams and their events, newest first.

import { stream } from './api.js';
import { fill, h } from './dom.js';
import { count, payload } from './format.js';
import { Notice, card, empty, heading, input, link, picker, route, table } from './widgets.js';

const PAGE = 25;
const PREVIEW_CHARS = 120;

export function streams(root, name) {
  const open = (form) => { location.hash = route('streams', form.get('stream')); };
  fill(root, heading('Streams', 'Newest first. Derived streams, such as $ce-order and $et-OrderPlaced, open by name.'),
    h('div', { class: 'split' },
      card(
        new Notice().form(open, input('stream', { placeholder: 'Open a stream…', 'aria-label': 'Stream', value: name })),
        link('streams', '', 'All events'),
        pager('$streams', (links) => picker('streams', links.map(linkedStream), name))),
      card(h('h2', {}, name || 'All events'), pager(name, eventTable))));
}

const linkedStream = (event) => payload(event.data).replace(/^\d+@/, '');

/** Shows one page of a stream, or of the whole log if the name is empty. */
function pager(name, render) {
  const notice = new Notice();
  const body = h('div', { class: 'stack' });
  async function load(from) {
    const request = { stream: name, from, backwards: true, limit: PAGE + 1, resolveLinks: name !== '$streams' };
    const events = (await stream('Streams/Read', request)).flatMap((message) => message.events);
    const older = events[PAGE];
    fill(body,
      events.length > 0 ? render(events.slice(0, PAGE)) : empty('Nothing here.'),
      h('div', { class: 'bar' },
        notice.button('Newest', () => load()),
        older && notice.button('Older', () => load(name ? older.revision : older.position))));
  }
  notice.run(load);
  return [notice.element, body];
}

function eventTable(events) {
  return table(['#Position', 'Stream', '#Revision', 'Type', 'Data'], events.map((one) => one.target ?? one).map((event) =>
    [count(event.position), link('streams', event.stream), count(event.revision), event.type, details(event)]));
}

function details(event) {
  const data = payload(event.data);
  const facts = {
    Id: event.id,
    Committed: event.commitTime,
    'Event time': event.eventTime,
    'Content type': event.contentType,
    Tags: event.tags.join(', '),
    Metadata: payload(event.metadata),
  };
  return h('details', {},
    h('summary', {}, h('code', {}, data.slice(0, PREVIEW_CHARS) || '(empty)')),
    h('pre', {}, data),
    h('dl', {}, Object.entries(facts).map(([label, value]) => (value ? [h('dt', {}, label), h('dd', {}, value)] : null))));
}
