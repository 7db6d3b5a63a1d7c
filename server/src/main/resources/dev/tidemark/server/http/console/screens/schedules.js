// Lists the events that wait to be appended.

import { addressOf } from '../core/address.js';
import { call, newId } from '../core/api.js';
import { PERIOD_MILLIS, POLL_PATIENCE_MILLIS, Resource } from '../core/resource.js';
import { dataPreview } from '../parts/events.js';
import { Notice } from '../parts/notice.js';
import { bar, card, empty, field, fields, heading, input, link, searchForm, submit, table } from '../parts/widgets.js';

const PAGE = 25;

export function schedules({ parameters: { prefix = '', page }, signal }) {
  const notice = new Notice();
  const request = { namePrefix: prefix, pageSize: PAGE, pageToken: page };
  const list = new Resource(() => call('Schedules/ListSchedules', request, POLL_PATIENCE_MILLIS), signal, PERIOD_MILLIS);

  async function cancel({ name, stream }) {
    const { cancelled } = await call('Schedules/CancelSchedule', { name, stream, id: newId() });
    await list.load();
    return cancelled ? { text: `Cancelled “${name}”.` } : { tone: 'warn', text: `“${name}” was no longer pending, so its event may have been appended.` };
  }

  const row = (one) => [one.at.replace(/\.\d+/, ''), one.name, link('streams', one.stream), one.event.type,
    dataPreview({ ...one.event, contentType: one.event.contentType || 'application/json' }),
    notice.button('Cancel', () => cancel(one), `Cancel “${one.name}”? Its event will never be appended.`)];
  return [
    heading('Schedules', 'Events that the cluster will append when their time has come, the next one first.'),
    card(
      searchForm((values) => addressOf('schedules', '', values), fields(field('Names that start with', input('prefix', { value: prefix })), submit('Show'))),
      notice.element,
      list.view(({ schedules: found, nextPageToken }) => [
        found.length > 0 ? table(['#Due', 'Name', 'Stream', 'Type', '*Data', 'Action'], found, row, (one) => one.name)
          : empty(page || nextPageToken ? 'None is on this page.' : 'None is pending.'),
        bar(page && link('schedules', '', 'First page', { prefix }), nextPageToken && link('schedules', '', 'Next page', { prefix, page: nextPageToken })),
      ])),
  ];
}
