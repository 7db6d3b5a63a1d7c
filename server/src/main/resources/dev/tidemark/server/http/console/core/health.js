// The banner above every screen, for when this node is silent or the cluster has no leader.

import { call } from './api.js';
import { h, update } from './dom.js';
import { clockTime } from './format.js';
import { PERIOD_MILLIS, POLL_PATIENCE_MILLIS, Resource } from './resource.js';

const NODES_PERIOD_MILLIS = 10_000;

/** The consoles of all nodes that have ever answered, by their ids. */
const consoles = new Map();

export const isWebAddress = (url) => /^https?:\/\//.test(url);

export function watchHealth(banner, signal) {
  const nodes = new Resource(() => call('Cluster/ListNodes', {}, POLL_PATIENCE_MILLIS), signal, NODES_PERIOD_MILLIS);
  nodes.onChange((isNew) => isNew && nodes.value.nodes.forEach(({ id, consoleUrl }) => isWebAddress(consoleUrl) && consoles.set(id, consoleUrl)));
  const pulse = new Resource(() => call('Cluster/FindLeader', {}, POLL_PATIENCE_MILLIS), signal, PERIOD_MILLIS);
  pulse.onChange(() => {
    document.body.classList.toggle('silent', pulse.isOld);
    const text = trouble(pulse);
    update(banner, text && h('p', { class: 'notice bad', role: 'alert' }, text, otherNodes(pulse.value?.node)));
  });
  signal.addEventListener('abort', () => update(banner));
}

function trouble({ isOld, value, answeredAt }) {
  const node = value ? `Node ${value.node}` : 'This node';
  if (isOld) {
    return `${node} has not answered since ${clockTime(answeredAt)}. What this page shows may no longer be true.`;
  }
  return value?.leader === '' && `${node} knows of no leader, so nothing can be written or changed through it.`;
}

function otherNodes(own) {
  const others = [...consoles].filter(([id]) => id !== own);
  return others.length > 0 && [' Open this page on ', others.map(([id, url], i) => [i > 0 && ' or ', h('a', { href: url + location.hash }, id)]), '.'];
}
