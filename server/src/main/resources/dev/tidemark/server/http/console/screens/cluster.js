// Shows the nodes.

import { addressOf } from '../core/address.js';
import { h } from '../core/dom.js';
import { UNKNOWN, count, seconds, time } from '../core/format.js';
import { isWebAddress } from '../core/health.js';
import { DEFAULT_LOG, currentLog } from '../core/log.js';
import { watchStatus } from '../core/status.js';
import { badge, card, heading, link, stat, table, verdict } from '../parts/widgets.js';

const reached = (node) => node.role !== 'UNREACHABLE';

function skew({ clockSkew }) {
  return clockSkew ? `${time(Math.abs(seconds(clockSkew)))} ${seconds(clockSkew) < 0 ? 'behind' : 'ahead'}` : UNKNOWN;
}

export function cluster({ signal }) {
  return [
    heading('Cluster', [currentLog() !== DEFAULT_LOG && `The nodes that hold ${currentLog()}. `,
      'The leader’s view or, when there is none, this node’s. ', link('logs', '', 'Manage logs')]),
    watchStatus(signal).view(({ leader, head, logId, featureLevel, nodes, warnings }) => [
      warnings.map((text) => verdict('warn', text)),
      h('section', { class: 'card figures' },
        stat('Leader', leader || 'none'),
        stat('Nodes reached', `${nodes.filter(reached).length} of ${nodes.length}`),
        stat(leader ? 'Head' : 'Head on this node', count(head)),
        stat('Feature level', count(featureLevel)),
        stat('Log id', logId)),
      card(table(['Node', 'Role', 'Clients', 'Raft', '#Applied', '#Behind', '#Clock'], nodes, (node) => [
        isWebAddress(node.consoleUrl) ? h('a', { href: node.consoleUrl + addressOf('cluster') }, node.id) : node.id,
        badge(node.role),
        h('code', {}, node.address || UNKNOWN),
        h('code', {}, node.raftAddress),
        count(reached(node) ? node.head : null),
        count(reached(node) && leader ? Math.max(0, head - node.head) : null),
        skew(node),
      ], (node) => node.id)),
    ]),
  ];
}
