// Creates, tries, edits and deletes projections.

import { call } from '../core/api.js';
import { fill, h } from '../core/dom.js';
import { count } from '../core/format.js';
import { beforeChange } from '../core/log.js';
import { PERIOD_MILLIS, Resource } from '../core/resource.js';
import { fetchStatus } from '../core/status.js';
import { badges, findings, verdicts } from '../parts/condition.js';
import { DefinitionForm, hasDraft, namesWithDrafts } from '../parts/definition-form.js';
import { Editor, lineOf } from '../parts/editor.js';
import { listPoison } from '../parts/poison.js';
import { trialCard } from '../parts/trial.js';
import { bar, card, empty, field, fields, heading, input, link, picker, select, stack, tag, verdict } from '../parts/widgets.js';

const EXAMPLE = `fromCategory('order')
  .foreachStream()
  .when({
    $init: () => ({ events: 0 }),
    $any(state, event) {
      state.events += 1;
    },
  });
`;

const DIALECTS = { TIDEMARK: 'Tidemark', KURRENTDB: 'KurrentDB' };

const PROJECTION = {
  screen: 'projections',
  noun: 'projection',
  blank: { name: '', onError: 'STOP', dialect: 'TIDEMARK', source: EXAMPLE },
  // The editor has one kind of line end, which must not count as an edit.
  valuesOf: ({ name, onError, dialect, source }) => ({ name, onError, dialect, source: source.replace(/\r\n?/g, '\n') }),
  valuesIn: (form) => Object.fromEntries(form),
  changed: (projection, edits) => ({ ...projection, ...edits }),
  read: (name) => call('Projections/GetProjection', { name }).catch((error) => (error.status === 404 ? null : Promise.reject(error))),
  remove: (name) => call('Propagators/DeletePropagator', { name }),
};

export function projections({ name, signal }) {
  const health = new Resource(async () => {
    const all = (await fetchStatus()).propagators.filter((one) => one.kind === 'PROJECTION');
    const own = all.find((one) => one.name === name);
    const parked = own?.parked > 0 ? await listPoison(name).catch(() => []) : [];
    return { all, own, failure: own?.rebuild?.newVersion ? own.rebuild.fault : own?.fault ?? parked.find((one) => one.state === 'PARKED') };
  }, signal, PERIOD_MILLIS);
  const stored = new Resource(async () => (name === '' ? null : PROJECTION.read(name)), signal);

  const list = ({ all }) => picker('projections', namesWithDrafts('projections', all.map((one) => one.name)), name, (listed) => {
    const one = all.find((each) => each.name === listed);
    return [one && (one.state !== 'LIVE' || findings(one).length > 0) && badges(one), listed !== name && hasDraft('projections', listed) && tag('unsaved', 'warn')];
  });
  return [
    heading('Projections', 'A changed source builds beside the old one, and takes over once it has caught up.'),
    h('div', { class: 'split' },
      card(link('projections', '', '+ New projection'), health.view(list)),
      stored.view((projection) => (name && !projection && !hasDraft('projections', name) ? card(empty(`There is no projection “${name}”.`)) : workbench(name, projection, health)))),
  ];
}

function workbench(name, stored, health) {
  const trial = h('div');
  let editor;

  async function marking(action) {
    editor.mark(0);
    try {
      return await action();
    } catch (error) {
      editor.mark(error.detail?.line ?? 0, error.message);
      throw error;
    }
  }

  function controls(values, isNew) {
    editor = new Editor('source', values.source);
    const dialects = stored?.dialect === 'FIRST' ? { FIRST: 'Release 0.1.0', ...DIALECTS } : DIALECTS;
    return [
      fields(
        field('Name', input('name', { value: values.name, required: true, readonly: !isNew })),
        field('On a poison event', select('onError', { STOP: 'stop', PARK: 'park it and go on' }, values.onError)),
        field('Dialect', select('dialect', dialects, values.dialect))),
      editor.element,
    ];
  }

  async function put(request, base) {
    const { source, dialect } = request;
    const { warning } = base ? await beforeChange(call('Projections/PreviewRebuild', { name, source, dialect })) : {};
    if (warning && !confirm(`Warning: ${warning}. Save anyway?`)) throw new Error('Not saved.');
    await marking(() => call('Projections/PutProjection', request));
    return { text: `The source of “${request.name}” is stored. How it runs is shown above.` };
  }

  async function tryIt() {
    const { source, dialect } = form.values;
    fill(trial);
    const result = await marking(() => call('Projections/TryProjection', { name: form.values.name || 'trial', source, dialect }));
    if (source !== form.values.source) return;
    const [failure] = result.failures;
    if (failure) editor.mark(lineOf(failure.error), failure.error);
    fill(trial, trialCard(result));
    trial.scrollIntoView({ block: 'nearest' });
  }

  const tryButton = h('button', { type: 'button', onclick: () => form.notice.run(tryIt, tryButton) }, 'Try on the live log');
  const form = new DefinitionForm({ ...PROJECTION, controls, put }, name, stored, tryButton);

  form.element.addEventListener('input', ({ target }) => ['source', 'dialect'].includes(target.name) && fill(trial));

  let shownError = '';
  health.onChange((isNew) => {
    const error = isNew ? health.value.failure?.error ?? '' : shownError;
    // Its line is one of the stored source.
    if (!('source' in form.edits) && (error || shownError)) editor.mark(lineOf(error), error);
    shownError = error;
  });
  return stack(
    card(bar(h('h2', { class: 'grow' }, name || 'New projection'), stored && [link('query', name, 'Query'), link('propagators', name, 'Status')]),
      stored && health.view(({ own }) => condition(own)),
      form.element),
    trial);
}

function condition(own) {
  if (!own) return verdict('bad', 'It has been deleted.');
  if (findings(own).length > 0) return verdicts(own);
  return own.state === 'LIVE' ? verdict('good', `It is running, and has passed position ${count(own.position)}.`) : verdict('idle', badges(own));
}
