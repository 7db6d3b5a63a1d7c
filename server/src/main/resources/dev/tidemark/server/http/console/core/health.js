// The banner above every screen, for when this node is silent or the log has no leader.

import { call, callCluster } from './api.js';
import { h, update } from './dom.js';
import { clockTime } from './format.js';
import { DEFAULT_LOG, currentLog } from './log.js';
import { PERIOD_MILLIS, POLL_PATIENCE_MILLIS, Resource } from './resource.js';

const NODES_PERIOD_MILLIS = 10_000;

/** The consoles of all nodes that have ever answered, by their ids. */
const consoles = new Map();

export const isWebAddress = (url) => /^https?:\/\//.test(url);

/** A node answers a user without a role alike, whether or not the log exists. */
export const isOutOfReach = (error) => error?.detail.reason === 'UNKNOWN_LOG' || error?.status === 403;

/** Returns the pulse, which is the log's answer to FindLeader. */
export function watchHealth(banner, signal) {
  const nodes = new Resource(() => callCluster('Cluster/ListNodes', {}, POLL_PATIENCE_MILLIS), signal, NODES_PERIOD_MILLIS);
  nodes.onChange((isNew) => isNew && nodes.value.nodes.forEach(({ id, consoleUrl }) => isWebAddress(consoleUrl) && consoles.set(id, consoleUrl)));
  const pulse = new Resource(() => call('Cluster/FindLeader', {}, POLL_PATIENCE_MILLIS), signal, PERIOD_MILLIS);
  const isDefault = currentLog() === DEFAULT_LOG;
  pulse.onChange(() => {
    document.body.classList.toggle('silent', pulse.isOld && (isDefault || !pulse.error?.status));
    const text = isDefault ? trouble(pulse) : troubleOfLog(pulse);
    update(banner, text && h('p', { class: 'notice bad', role: 'alert' }, text, otherNodes(isDefault && pulse.value?.node)));
  });
  signal.addEventListener('abort', () => {
    document.body.classList.remove('silent');
    update(banner);
  });
  return pulse;
}

function trouble({ isOld, value, answeredAt }) {
  const node = value ? `Node ${value.node}` : 'This node';
  if (isOld) {
    return `${node} has not answered since ${clockTime(answeredAt)}. What this page shows may no longer be true.`;
  }
  return value?.leader === '' && `${node} knows of no leader, so nothing can be written or changed through it.`;
}

/** The node that answers for another log may not be this one, which then forwards the call. */
function troubleOfLog({ isOld, value, error, answeredAt }) {
  if (isOutOfReach(error)) return null;
  if (isOld) {
    const why = error?.status ? ` (${error.message})` : '';
    return `Log ${currentLog()} has not answered through this node since ${clockTime(answeredAt)}${why}. What this page shows of it may no longer be true.`;
  }
  return value?.leader === '' && `Node ${value.node} knows of no leader of log ${currentLog()}, so nothing can be written or changed in it.`;
}

function otherNodes(own) {
  const others = [...consoles].filter(([id, url]) => id !== own && url !== `${location.origin}/`);
  return others.length > 0 && [' Open this page on ', others.map(([id, url], i) => [i > 0 && ' or ', h('a', { href: url + location.hash }, id)]), '.'];
}
