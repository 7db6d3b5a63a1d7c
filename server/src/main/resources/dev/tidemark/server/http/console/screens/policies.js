// Creates, edits and deletes policies.

import { call } from '../core/api.js';
import { h } from '../core/dom.js';
import { seconds } from '../core/format.js';
import { Resource } from '../core/resource.js';
import { DefinitionForm, hasDraft, namesWithDrafts } from '../parts/definition-form.js';
import { card, checkbox, empty, field, fields, heading, input, link, picker, select, tag } from '../parts/widgets.js';

const listPolicies = async () => (await call('Policies/ListPolicies')).policies;

const POLICY = {
  screen: 'policies',
  noun: 'policy',
  blank: { name: '', all: [], any: 0, anyOf: [], timeout: '5s', streamPrefixes: [], whenDown: 'COMMIT', scope: 'LOG' },

  valuesOf: (policy) => ({
    name: policy.name,
    timeout: seconds(policy.timeout),
    whenDown: policy.whenDown,
    scope: policy.scope,
    all: policy.all.toSorted(),
    anyOf: policy.anyOf.toSorted(),
    any: policy.any,
    replicas: policy.allReplicas ? 'all' : `${policy.replicas || ''}`,
    prefixes: policy.streamPrefixes.filter(Boolean),
    everyStream: policy.streamPrefixes.includes(''),
  }),

  valuesIn: (form) => ({
    ...Object.fromEntries(['name', 'whenDown', 'scope', 'replicas'].map((name) => [name, form.get(name)])),
    timeout: Number(form.get('timeout')),
    all: form.getAll('all').sort(),
    anyOf: form.getAll('anyOf').sort(),
    any: Number(form.get('any')),
    prefixes: form.get('prefixes').split(/\r?\n/).filter(Boolean),
    everyStream: form.has('everyStream'),
  }),

  changed(policy, { timeout, replicas, prefixes, everyStream, ...plain }, values) {
    const next = { ...policy, ...plain };
    if (timeout !== undefined) next.timeout = `${timeout.toFixed(9)}s`;
    if (prefixes !== undefined || everyStream !== undefined) next.streamPrefixes = [...(values.everyStream ? [''] : []), ...values.prefixes];
    if (replicas !== undefined) {
      next.allReplicas = replicas === 'all' || undefined;
      next.replicas = Number(replicas) || undefined;
    }
    return next;
  },

  async put(request) {
    await call('Policies/PutPolicy', request);
    return { tone: 'good', text: `Saved “${request.name}”. Appends that are already held keep their definition.` };
  },
  read: async (name) => (await listPolicies()).find((policy) => policy.name === name) ?? null,
  remove: (name) => call('Policies/DeletePolicy', { name }),
};

function controls(values, isNew, propagators) {
  const choices = (group, legend) => h('fieldset', {}, h('legend', {}, legend),
    propagators.length === 0 && h('span', { class: 'muted' }, 'There are no propagators yet.'),
    [...new Set([...values[group], ...propagators])].map((name) => checkbox(group, name, name, values[group].includes(name))));
  return [
    fields(
      field('Name', input('name', { value: values.name, required: true, readonly: !isNew })),
      field('Timeout, in seconds', input('timeout', { type: 'number', min: 0, step: 'any', required: true, value: values.timeout })),
      field('When a propagator is down', select('whenDown', { COMMIT: 'write anyway', REJECT: 'refuse the write' }, values.whenDown)),
      field('Wait for earlier events of', select('scope', { LOG: 'the whole log', STREAM: 'the same streams' }, values.scope))),
    choices('all', 'All of these must pass'),
    choices('anyOf', 'Some of these must pass'),
    fields(
      field('How many of those', input('any', { type: 'number', min: 0, value: values.any })),
      field('Replicas: a number, or “all”', input('replicas', { pattern: '[1-9]\\d*|all', value: values.replicas }))),
    field('Default for streams with these prefixes, one a line', h('textarea', { name: 'prefixes', rows: 2 }, values.prefixes.join('\n'))),
    h('div', { class: 'bar' }, checkbox('everyStream', 'yes', 'Default for every stream that no other policy’s prefix matches', values.everyStream)),
  ];
}

export function policies({ name, signal }) {
  const load = () => Promise.all([listPolicies(), call('Propagators/ListPropagators')]);
  return [
    heading('Policies', 'Who must have passed an append before it is acknowledged.'),
    new Resource(load, signal).view(([all, { propagators }]) => {
      const stored = all.find((policy) => policy.name === name) ?? null;
      const kind = { ...POLICY, controls: (values, isNew) => controls(values, isNew, propagators.map((one) => one.name)) };
      return h('div', { class: 'split' },
        card(link('policies', '', '+ New policy'), picker('policies', namesWithDrafts('policies', all.map((policy) => policy.name)), name,
          (one) => one !== name && hasDraft('policies', one) && tag('unsaved', 'warn'))),
        card(name && !stored && !hasDraft('policies', name) ? empty(`There is no policy “${name}”.`)
          : [h('h2', {}, name || 'New policy'), new DefinitionForm(kind, name, stored).element]));
    }),
  ];
}
