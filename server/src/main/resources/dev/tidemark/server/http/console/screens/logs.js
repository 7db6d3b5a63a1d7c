// Lists the logs, and creates, moves and deletes them.

import { addressOf, currentAddress, go, takeNews } from '../core/address.js';
import { callCluster } from '../core/api.js';
import { fill, h, update } from '../core/dom.js';
import { dropDrafts } from '../core/drafts.js';
import { count } from '../core/format.js';
import { DEFAULT_LOG, currentLog } from '../core/log.js';
import { PERIOD_MILLIS, POLL_PATIENCE_MILLIS, Resource } from '../core/resource.js';
import { Notice } from '../parts/notice.js';
import { bar, card, checkbox, empty, field, fields, heading, input, link, muted, stack, submit, table, tag, verdict } from '../parts/widgets.js';

/** Each reading asks every node. */
const PERIOD = 3 * PERIOD_MILLIS;

/** A longer list gets a filter. */
const SHORT = 10;

export const listLogs = async () => (await callCluster('Logs/ListLogs', {}, POLL_PATIENCE_MILLIS)).logs;

const isTroubled = (log) => log.leader === '' || log.warnings.length > 0;

/** `onLogs` is told of each list that it reads. */
export function logs({ name, signal, onLogs }) {
  const list = new Resource(listLogs, signal, PERIOD);
  list.onChange((isNew) => isNew && onLogs(list.value));

  // Only the cluster's admins may list the users, and only they may place logs.
  const isAdmin = new Resource(() => callCluster('Users/ListUsers', {}, PERIOD_MILLIS).then(() => true, (error) => error.status !== 403), signal);
  const forms = stack();
  isAdmin.onChange((isNew) => isNew && isAdmin.value && name !== DEFAULT_LOG && fill(forms, name ? changeForms(name, list) : createForm(list)));

  const news = new Notice();
  news.show(takeNews());
  return [
    heading('Logs', ['Each has its own events, positions and definitions. ', name && link('logs', '', 'All logs')]),
    stack(news.element, name ? [card(list.view((all) => one(all, name))), forms] : [forms, listing(list, isAdmin)]),
  ];
}

function one(all, name) {
  const log = all.find((each) => each.name === name);
  return log ? logTable([log], false) : empty(`There is no log “${name}” in which you have a role.`);
}

function listing(list, isAdmin) {
  const filter = input('filter', { type: 'search' });
  const search = h('div', { hidden: true }, field('Names or nodes that contain', filter));
  const render = (all) => {
    search.hidden = all.length <= SHORT && filter.value === '';
    const found = all.filter((log) => [log.name, ...log.nodes, ...log.leaving].some((text) => text.includes(filter.value.trim())));
    return found.length > 0 ? logTable(found.toSorted((a, b) => isTroubled(b) - isTroubled(a)), isAdmin.value) : empty('No log matches.');
  };
  const view = list.view(render);
  const redraw = () => list.value && update(view.querySelector('.content'), render(list.value));
  filter.addEventListener('input', redraw);
  isAdmin.onChange(redraw);
  return card(search, view);
}

function logTable(shown, withActions) {
  return table(['Log', 'Nodes', 'Leader', '#Head', '*State', ...(withActions ? ['Action'] : [])], shown, (log) => [
    link('', '', log.name, { log: log.name }),
    log.nodes.join(', '),
    log.leader || tag('none', 'bad'),
    count(log.logId ? log.head : null),
    [
      log.leaving.length > 0 && tag(`leaving ${log.leaving.join(', ')}`, 'warn'),
      log.leaving.length === 0 && !isTroubled(log) && tag('serving', 'good'),
      log.warnings.map((text) => verdict('warn', text)),
    ],
    ...(withActions ? [log.name !== DEFAULT_LOG && h('a', { class: 'action', href: addressOf('logs', log.name), 'aria-label': `Move or delete ${log.name}` }, 'Move or delete')] : []),
  ], (log) => log.name);
}

/** The log "default" is on every node. */
const membersIn = (all) => all.find((log) => log.name === DEFAULT_LOG)?.nodes ?? [];

function createForm(list) {
  const notice = new Notice();
  const nodes = h('fieldset');
  list.onChange((isNew) => isNew && update(nodes, h('legend', {}, 'Nodes. With none chosen, up to three that hold the fewest logs'),
    membersIn(list.value).map((id) => h('span', { key: id }, checkbox('nodes', id, id, false)))));

  async function create(values) {
    const name = values.get('name');
    if ((await listLogs()).some((log) => log.name === name)) return { tone: 'bad', text: `There is a log “${name}” already.` };
    const log = await callCluster('Logs/CreateLog', { name, nodes: values.getAll('nodes') }).finally(() => list.load());
    form.reset();
    const summary = `Created “${name}” on ${log.nodes.join(', ')}.`;
    return { tone: 'good', summary, text: [summary, ' ', link('', '', 'Open it', { log: name })] };
  }

  const form = notice.form(create,
    field('Name, of lower-case letters, digits, _ and -', input('name', { required: true, maxlength: 64, pattern: '[a-z0-9][a-z0-9_\\-]*' })),
    nodes, notice.element, bar(submit('Create')));
  return card(h('details', {}, h('summary', {}, 'New log'), form));
}

function changeForms(name, list) {
  const forms = h('div', { class: 'stack', hidden: true }, moveForm(name, list), deleteForm(name));
  list.onChange((isNew) => isNew && forms.toggleAttribute('hidden', !list.value.some((log) => log.name === name)));
  return forms;
}

function moveForm(name, list) {
  const notice = new Notice();
  const own = () => list.value.find((log) => log.name === name);
  const [from, to] = ['from', 'to'].map((end) => h('select', { name: end, required: true }));
  const controls = fields(field('From node', from), field('To node', to), submit('Move'));
  const nowhere = muted('Every node holds it, so there is none to move it to.');
  const offer = (select, ids) => update(select, ['', ...ids].map((id) => h('option', { key: id, value: id }, id || 'choose')));
  list.onChange((isNew) => {
    if (!isNew || !own()) return;
    const others = membersIn(list.value).filter((id) => !own().nodes.includes(id));
    offer(from, own().nodes);
    offer(to, others);
    [controls.hidden, nowhere.hidden] = [others.length === 0, others.length > 0];
  });

  async function move(values) {
    const request = { name, ...Object.fromEntries(values) };
    try {
      await callCluster('Logs/MoveLog', request).finally(() => list.load());
    } catch (error) {
      if (!error.isInDoubt || !own()?.leaving.includes(request.from)) throw error;
      return { tone: 'warn', text: `The move of “${name}” goes on. To call it off, move it from ${request.to} to ${request.from}.` };
    }
    return { tone: 'good', text: `Moved “${name}” from ${request.from} to ${request.to}.` };
  }

  return card(h('h2', {}, `Move ${name}`), muted('The new node gets a copy before the old one gives up its own. Appends go on meanwhile.'),
    notice.form(move, controls, nowhere, notice.element));
}

function deleteForm(name) {
  const notice = new Notice();

  async function remove(values) {
    if (values.get('confirmation') !== name) return { tone: 'bad', text: `Nothing was deleted: type “${name}” to confirm.` };
    await callCluster('Logs/DeleteLog', { name });
    dropDrafts(name);
    const news = { text: `Deleted “${name}”.` };
    const here = currentAddress();
    if (here.screen !== 'logs' || here.name !== name) return news;
    go(addressOf('logs', '', { log: currentLog() === name ? DEFAULT_LOG : currentLog() }), news);
    return null;
  }

  return card(h('h2', {}, `Delete ${name}`), muted('Its events, its definitions and everybody’s roles in it go for good. Backups stay.'),
    notice.form(remove,
      fields(field('Type its name to confirm', input('confirmation', { required: true })), h('button', { class: 'danger' }, 'Delete the log')),
      notice.element));
}
