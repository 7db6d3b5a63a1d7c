// Runs a query against a projection.

import { call } from './api.js';
import { fill, h } from './dom.js';
import { count, plural } from './format.js';
import { Notice, card, empty, field, heading, input, select, submit, table } from './widgets.js';

const PAGE = 50;

/** JSON if it is JSON, and otherwise a string. */
function value(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

const MATCHES = {
  prefix: 'starts with',
  equalTo: 'equals',
  atLeast: 'is at least',
  above: 'is above',
  atMost: 'is at most',
  below: 'is below',
};

function selector(index, match, text) {
  if (!index) {
    if (match !== 'prefix' && match !== 'equalTo') {
      throw new Error('A range needs an indexed field. Keys can be matched whole or by prefix.');
    }
    return match === 'prefix' ? { keyPrefix: text } : { key: text };
  }
  if (match === 'prefix') {
    return { index: { field: index, ...(text && { prefix: text }) } };
  }
  const condition = { [match]: value(text) };
  return { index: { field: index, ...(match === 'equalTo' ? condition : { range: condition }) } };
}

export function query(root, name) {
  const notice = new Notice();
  const results = h('div');
  const known = h('datalist', { id: 'projections' });

  async function show(request) {
    const page = await call('Projections/Query', request);
    fill(results, card(
      h('p', { class: 'muted' }, `${plural(page.rows.length, 'row')}, as of position ${count(page.position)}`),
      page.rows.length > 0 ? table(['Key', 'State'], page.rows.map((row) => [row.key, h('code', {}, row.state)])) : empty('No row matches.'),
      page.nextPageToken !== '' && h('div', { class: 'bar' }, notice.button('Next page', () => show({ ...request, pageToken: page.nextPageToken })))));
  }

  function run(form) {
    fill(results);
    const rows = selector(form.get('index'), form.get('match'), form.get('value'));
    return show({ projection: form.get('projection'), pageSize: PAGE, descending: form.get('order') === 'down', ...rows });
  }

  const form = notice.form(run, h('div', { class: 'fields' },
    field('Projection', input('projection', { list: known.id, required: true, value: name })),
    field('Indexed field', input('index', { placeholder: 'the key' })),
    field('Match', select('match', MATCHES)),
    field('Value', input('value', { placeholder: 'anything' })),
    field('Order', select('order', { up: 'ascending', down: 'descending' })),
    submit('Run')));
  fill(root, heading('Query', 'Read a projection’s rows by key, or by a field that it indexes.'),
    h('div', { class: 'stack' }, card(form, known, notice.element), results));
  if (name) {
    form.requestSubmit();
  }
  // A user who may query but not list gets no suggestions.
  call('Propagators/ListPropagators').then(({ propagators }) =>
    fill(known, propagators.filter((one) => one.kind === 'PROJECTION').map((one) => h('option', { value: one.name }))), () => {});
}
