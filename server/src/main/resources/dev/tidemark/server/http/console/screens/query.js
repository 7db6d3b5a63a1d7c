// Runs a query against a projection. The query and its page are in the address.

import { addressOf } from '../core/address.js';
import { call } from '../core/api.js';
import { h, update } from '../core/dom.js';
import { count, plural } from '../core/format.js';
import { Resource } from '../core/resource.js';
import { watchStatus } from '../core/status.js';
import { verdicts } from '../parts/condition.js';
import { bar, card, checkbox, empty, expandable, field, fields, heading, input, link, muted, searchForm, select, stack, submit, table, tag } from '../parts/widgets.js';

const PAGE = 50;

const MATCHES = {
  prefix: 'starts with',
  equalTo: 'equals',
  atLeast: 'is at least',
  above: 'is above',
  atMost: 'is at most',
  below: 'is below',
};

/** JSON if it is JSON, and otherwise a string. */
function valueOf(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function selector({ index = '', match = 'prefix', value = '' }) {
  if (!index) {
    if (match !== 'prefix' && match !== 'equalTo') {
      throw new Error('A range needs an indexed field. Keys can be matched whole or by prefix.');
    }
    return match === 'prefix' ? { keyPrefix: value } : { key: value };
  }
  if (match === 'prefix') {
    return { index: { field: index, ...(value && { prefix: value }) } };
  }
  const condition = { [match]: valueOf(value) };
  return { index: { field: index, ...(match === 'equalTo' ? condition : { range: condition }) } };
}

export function query({ name, parameters, signal, mayMonitor }) {
  const known = h('datalist', { id: 'projections' });
  const status = mayMonitor && watchStatus(signal);
  const projectionsIn = ({ propagators }) => propagators.filter((one) => one.kind === 'PROJECTION');
  if (status) status.onChange((isNew) => isNew && update(known, projectionsIn(status.value).map((one) => h('option', { value: one.name }))));

  const run = async () => call('Projections/Query', {
    projection: name,
    pageSize: PAGE,
    pageToken: parameters.page,
    descending: parameters.order === 'down',
    freshness: parameters.stale ? { allowStale: true } : {},
    ...selector(parameters),
  });
  return [
    heading('Query', 'Read a projection’s rows by key, or by a field that it indexes.'),
    stack(
      card(searchForm(({ projection, ...rest }) => addressOf('query', projection, rest), fields(
        field('Projection', input('projection', { list: known.id, required: true, value: name })),
        field('Indexed field', input('index', { placeholder: 'the key', value: parameters.index })),
        field('Match', select('match', MATCHES, parameters.match)),
        field('Value', input('value', { value: parameters.value })),
        field('Order', select('order', { up: 'ascending', down: 'descending' }, parameters.order)),
        submit('Run')),
      bar(checkbox('stale', 'yes', 'Take the rows as they are, even if it is behind', parameters.stale === 'yes'))), known),
      name && status && status.view((value) => projectionsIn(value).filter((one) => one.name === name).map(verdicts)),
      name && card(new Resource(run, signal).view((page) => results(page, name, parameters)))),
  ];
}

function results({ rows, position, nextPageToken }, name, parameters) {
  const findsOnlyStrings = parameters.index && parameters.value && (parameters.match ?? 'prefix') === 'prefix';
  return [
    muted(`${plural(rows.length, 'row')}${nextPageToken || parameters.page ? ' on this page' : ''}, as of position ${count(position)}`),
    rows.length > 0 ? table(['Key', '*State'], rows, (row) => [row.key || tag('no key'), expandable(row.state)]) : empty('No row matches.', findsOnlyStrings && ' “Starts with” finds only strings; for a number, choose “equals”.'),
    bar(parameters.page && link('query', name, 'First page', { ...parameters, page: null }),
      nextPageToken && link('query', name, 'Next page', { ...parameters, page: nextPageToken })),
  ];
}
