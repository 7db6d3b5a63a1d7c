// Creates and edits projections.

import { call } from './api.js';
import { fill, h } from './dom.js';
import { Editor } from './editor.js';
import { Notice, card, field, heading, input, link, picker, select, submit } from './widgets.js';

const BLANK = {
  name: '',
  onError: 'STOP',
  source: `fromCategory('order')
  .foreachStream()
  .when({
    $init: () => ({ events: 0 }),
    $any(state, event) {
      state.events += 1;
    },
  });
`,
};

export async function projections(root, name) {
  const list = h('div');
  async function relist(chosen) {
    const { propagators } = await call('Propagators/ListPropagators');
    fill(list, picker('projections', propagators.filter((one) => one.kind === 'PROJECTION').map((one) => one.name), chosen));
  }
  const [projection] = await Promise.all([name ? call('Projections/GetProjection', { name }) : BLANK, relist(name)]);
  fill(root, heading('Projections', 'A changed source builds beside the old one, and takes over once it has caught up.'),
    h('div', { class: 'split' }, card(link('projections', '', '+ New projection'), list), form(projection, relist)));
}

function form({ name, source, onError }, relist) {
  const notice = new Notice();
  const editor = new Editor('source', source);

  async function save(values) {
    editor.mark(0);
    const { warning } = await call('Projections/PreviewRebuild', { name: values.get('name'), source: values.get('source') });
    if (warning && !confirm(`Warning: ${warning}. Save anyway?`)) throw new Error('Not saved.');
    try {
      await call('Projections/PutProjection', Object.fromEntries(values));
    } catch (error) {
      editor.mark(error.detail?.line ?? 0);
      throw error;
    }
    await relist(values.get('name'));
    return `Saved “${values.get('name')}”.`;
  }

  return card(
    h('div', { class: 'bar' }, h('h2', { class: 'grow' }, name || 'New projection'),
      name !== '' && [link('query', name, 'Query'), link('propagators', name, 'Status')]),
    notice.form(save,
      h('div', { class: 'fields' },
        field('Name', input('name', { value: name, required: true, readonly: name !== '' })),
        field('On a poison event', select('onError', { STOP: 'stop', PARK: 'park it and go on' }, onError))),
      editor.element,
      notice.element,
      h('div', { class: 'bar' }, submit('Save'))));
}
