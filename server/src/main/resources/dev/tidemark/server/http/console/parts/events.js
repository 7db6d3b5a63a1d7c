// Reads events, and shows them in lists.

import { stream } from '../core/api.js';
import { count, payload } from '../core/format.js';
import { link, preview, table, tag } from './widgets.js';

export const readEvents = async (request) => (await stream('Streams/Read', request)).flatMap((message) => message.events);

/** Null if it has been removed, or the user may not read it. */
export async function eventAt(position) {
  const [event] = await readEvents({ from: position, through: position, limit: 1, resolveLinks: true, keyDeletions: true });
  return event ?? null;
}

export function dataPreview(event) {
  const { text, isBinary } = payload(event.data, event.contentType);
  return [event.redacted && tag('redacted', 'warn'), isBinary && tag('binary'), text === '' ? tag('empty') : preview(text)];
}

/** A link is shown as its target, under its own position and revision. */
export function eventTable(events) {
  return table(['#Position', 'Stream', '#Revision', 'Type', '*Data'], events, (event) => {
    const shown = event.target ?? event;
    return [
      link('event', event.position, count(event.position)),
      [event.target && tag('link to'), link('streams', shown.stream)],
      count(event.revision),
      shown.type,
      dataPreview(shown),
    ];
  }, (event) => event.position);
}
