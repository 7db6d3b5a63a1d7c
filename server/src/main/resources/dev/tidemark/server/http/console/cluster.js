// Shows the nodes.

import { fill, h, update } from './dom.js';
import { count } from './format.js';
import { watch } from './monitor.js';
import { Notice, badge, card, heading, stat, table } from './widgets.js';

export function cluster(root, _, signal) {
  const notice = new Notice();
  const figures = h('section', { class: 'card figures' });
  const list = card();
  fill(root, heading('Cluster', 'The leader’s view or, when there is none, this node’s.'), notice.element, h('div', { class: 'stack' }, figures, list));
  watch(signal, notice, ({ leader, head, logId, nodes }) => {
    const reached = (node) => node.role !== 'UNREACHABLE';
    update(figures, stat('Leader', leader || 'none'), stat('Nodes reached', `${nodes.filter(reached).length} of ${nodes.length}`),
      stat('Head', count(head)), stat('Log id', logId));
    update(list, table(['Node', 'Role', 'Clients', 'Raft', '#Applied', '#Behind'], nodes.map((node) => [
      h('b', {}, node.id), badge(node.role), h('code', {}, node.address), h('code', {}, node.raftAddress),
      reached(node) ? count(node.head) : '–', reached(node) ? count(Math.max(0, head - node.head)) : '–',
    ])));
  });
}
