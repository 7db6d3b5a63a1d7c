// Appends an event under a policy, and shows the receipt.

import { call, newId, toBase64 } from '../core/api.js';
import { draftOf, dropDraft, keepDraft } from '../core/drafts.js';
import { fill, h } from '../core/dom.js';
import { Resource } from '../core/resource.js';
import { Notice } from '../parts/notice.js';
import { receiptCard } from '../parts/receipt.js';
import { bar, card, field, fields, heading, input, stack, submit } from '../parts/widgets.js';

const DRAFT = 'append';
const EXAMPLE = { stream: 'order-1', type: 'OrderPlaced', data: '{"total": 30}', metadata: '', tags: '', expected: '', policy: '' };

/** A policy may hold an append for long, and the banner tells of a node that hangs. */
const PATIENCE_MILLIS = 600_000;

function requestOf({ id, stream, type, data, metadata, tags, expected, policy }) {
  const event = { id, type, data: toBase64(data), metadata: toBase64(metadata), tags: tags.split(/\r?\n/).filter(Boolean) };
  const expectation = expected === '' ? {} : expected === 'none' ? { exists: false } : { revision: expected };
  return { policy, writes: [{ stream, expectation, events: [event] }] };
}

export function append({ parameters, signal, mayMonitor }) {
  const notice = new Notice();
  const receipt = h('div');
  const known = h('datalist', { id: 'policies' }, h('option', { value: 'none' }));
  if (mayMonitor) {
    const list = new Resource(() => call('Policies/ListPolicies'), signal);
    list.onChange((isNew) => isNew && known.append(...list.value.policies.map(({ name }) => h('option', { value: name }))));
  }

  // The id stays until the event is known to be written, so that sending it again is a repeat.
  const start = { ...EXAMPLE, id: newId(), ...draftOf(DRAFT), ...(parameters.stream && { stream: parameters.stream }) };
  let { id } = start;
  const values = () => ({ ...Object.fromEntries(new FormData(form)), id });

  async function send() {
    const sent = values();
    keepDraft(DRAFT, sent);
    fill(receipt);
    let answer;
    try {
      answer = await call('Streams/Append', requestOf(sent), PATIENCE_MILLIS).catch((error) => error.receipt ?? Promise.reject(error));
    } catch (error) {
      if (!error.isInDoubt) throw error;
      return { tone: 'warn', text: `It is not known whether the event was written. ${error.message} Append it again unchanged: it is written only once.` };
    }
    if (id === sent.id) id = newId();
    if (draftOf(DRAFT)?.id === sent.id) dropDraft(DRAFT);
    fill(receipt, receiptCard(answer));
    receipt.scrollIntoView({ block: 'nearest' });
    return form.isConnected ? null : { tone: answer.message ? 'bad' : 'good', text: answer.message || `Written at position ${answer.position}.` };
  }

  const text = (name, rows) => h('textarea', { name, rows, class: 'code', spellcheck: 'false' }, start[name]);
  const form = notice.form(send,
    fields(
      field('Stream', input('stream', { required: true, value: start.stream })),
      field('Type', input('type', { required: true, value: start.type })),
      field('Policy', input('policy', { list: known.id, placeholder: 'by the stream’s prefix', value: start.policy })),
      field('Expected revision, or “none”', input('expected', { pattern: '\\d+|none', placeholder: 'any', value: start.expected }))),
    field('Data, as JSON', text('data', 5)),
    fields(field('Metadata', text('metadata', 2)), field('Tags, one a line', text('tags', 2))),
    notice.element,
    bar(submit('Append')));
  form.addEventListener('input', () => {
    id = newId();
    keepDraft(DRAFT, values());
  });
  return [heading('Append', 'Write one event, and see who its policy waited for.'), stack(card(form, known), receipt)];
}
