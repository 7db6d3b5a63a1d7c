// A propagator's poison events, and what can be done about them.

import { call } from '../core/api.js';
import { h } from '../core/dom.js';
import { count, plural } from '../core/format.js';
import { beforeChange, inThisLog } from '../core/log.js';
import { PERIOD_MILLIS, POLL_PATIENCE_MILLIS, Resource, pause } from '../core/resource.js';
import { fetchStatus } from '../core/status.js';
import { dataPreview, eventAt } from './events.js';
import { Notice } from './notice.js';
import { badge, card, empty, link, table, tag } from './widgets.js';

/** So many rows show their event's data. The others link to it. */
const PREVIEWS = 20;
const RETRY_PATIENCE_MILLIS = 10_000;

export const listPoison = async (name) => (await call('Propagators/ListPoison', { name }, POLL_PATIENCE_MILLIS)).events;

export function poisonCard(name, signal) {
  const notice = new Notice();
  const read = new Map();
  const poison = new Resource(async () => {
    const all = await listPoison(name);
    const open = all.filter((one) => one.state !== 'SKIPPED');
    for (const { position } of open.slice(0, PREVIEWS)) {
      if (!read.has(position)) read.set(position, await eventAt(position));
    }
    return { open, skipped: all.filter((one) => one.state === 'SKIPPED') };
  }, signal, PERIOD_MILLIS);

  const refreshing = (action) => () => action().finally(() => poison.load());
  const buttons = ({ position, state }) => h('div', { class: 'bar' },
    state !== 'RETRYING' && notice.button('Retry', refreshing(() => retry(name, position))),
    notice.button('Skip', refreshing(() => skip(name, position)), `Skip position ${position}? ${name} will never apply it.`));
  const keyOf = (one) => `${one.position} ${one.newVersion}`;
  const about = (one) => [link('event', one.position, count(one.position)),
    [one.type, ' in ', link('streams', one.stream), read.get(one.position) && h('p', {}, dataPreview(read.get(one.position)))]];

  return card(h('h2', {}, 'Poison events'), notice.element, poison.view(({ open, skipped }) => [
    open.length === 0 ? empty('None needs action.') : table(['#Position', 'Event', 'State', '*Error', 'Action'], open, (one) =>
      [...about(one), [badge(one.state), one.newVersion && tag('new version')], h('code', {}, one.error), buttons(one)], keyOf),
    skipped.length > 0 && h('details', {}, h('summary', {}, `${plural(skipped.length, 'skipped event')}`),
      table(['#Position', 'Event', '*Error'], skipped, (one) => [...about(one), h('code', {}, one.error)], keyOf)),
  ]));
}

async function skip(name, position) {
  await call('Propagators/Skip', { name, position });
  return { text: `Skipped position ${position}.` };
}

/** It tells what came of the retry, and not merely that it was asked for. */
async function retry(name, position) {
  const { warning } = await beforeChange(call('Projections/PreviewRebuild', { name, retry: position }));
  if (warning && !confirm(`Warning: ${warning}. Retry anyway?`)) return { text: 'Not retried.' };
  await call('Propagators/Retry', { name, position });
  for (const end = Date.now() + RETRY_PATIENCE_MILLIS; Date.now() < end; await inThisLog(pause(PERIOD_MILLIS / 4))) {
    // The progress is read first: an event that it has passed is listed by then if it has failed.
    const one = (await fetchStatus()).propagators.find((each) => each.name === name);
    const listed = (await listPoison(name)).find((each) => each.position === position);
    if (listed && listed.state !== 'RETRYING') {
      return { tone: 'bad', text: `Position ${position} has failed again: ${listed.error}` };
    }
    if (!listed && Number((one?.rebuild ?? one)?.position) >= Number(position)) {
      return { tone: 'good', text: `Position ${position} has been applied.` };
    }
  }
  return { tone: 'warn', text: `The retry of position ${position} was asked for, and had no result within 10 s. The list shows how it ends.` };
}
