// A node that hangs or dies, and a cluster with no quorum, do not look healthy.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { CLUSTER, api, follow, open, page, see, until } from './browser.js';

const [first, second, third] = CLUSTER;

/** Opens the Cluster screen of a node, and stops the page's clock at a moment when no call is under way. */
async function watchHealthy(node) {
  await until(() => api('Cluster/GetStatus', {}, node).then(({ leader, nodes }) => leader && nodes.every((one) => one.consoleUrl), () => false));
  let underWay = 0;
  page.on('request', () => underWay++).on('requestfinished', () => underWay--).on('requestfailed', () => underWay--);
  await page.clock.install();
  await open('cluster', '', node.url);
  await see('.stat', '3 of 3');
  await page.clock.pauseAt(await page.evaluate(() => Date.now()) + 60_000);
  await until(async () => {
    await page.clock.runFor(100);
    await until(() => underWay === 0);
    return (await page.locator('.old, .silent').count()) === 0;
  });
}

async function seeOldWithinThreeSeconds(node) {
  await page.clock.runFor(3000);
  await see('#health', `Node ${node.id} has not answered since`);
  await see('.old .notice', 'This is old');
  assert.equal(await page.locator('.content').evaluate((content) => getComputedStyle(content).filter), 'grayscale(1)');
  await page.clock.resume();
}

test('a node that hangs looks old within three seconds, and fresh once it is back', async () => {
  await watchHealthy(first);
  process.kill(first.pid, 'SIGSTOP');
  try {
    await seeOldWithinThreeSeconds(first);
  } finally {
    process.kill(first.pid, 'SIGCONT');
  }
  await until(async () => (await page.locator('.old, .silent').count()) === 0);
});

test('a node that is killed looks old, and links to the same page on the others', async () => {
  await watchHealthy(first);
  await api('Subscriptions/PutSubscription', { name: 'billing' }, first);
  await api('Policies/PutPolicy', { name: 'checkout', all: ['billing'] }, first);
  await api('Logs/CreateLog', { name: 'lonely', nodes: [third.id] }, first);
  process.kill(first.pid, 'SIGKILL');
  await seeOldWithinThreeSeconds(first);

  await page.locator('#health').getByRole('link', { name: second.id }).click();
  await see('.stat', '2 of 3');
  assert.ok(page.url().startsWith(`${second.url}/#/cluster`));
});

test('with no quorum, what only a leader knows is unknown, and not offline or zero', async () => {
  await until(() => api('Policies/ListPolicies', {}, second).then(() => true, () => false));
  process.kill(third.pid, 'SIGKILL');
  await open('overview', '', second.url);
  await see('#health', 'knows of no leader');
  await see('.verdict.bad', 'There is no leader');
  await see('.stat', 'Held–');

  await follow('Propagators');
  await see('tr', 'billingsubscriptionunknown––');
});

test('a log whose only node is dead says so, and is not taken for deleted', async () => {
  await page.goto(`${second.url}/#/streams?log=lonely`);
  await see('#health', 'Log lonely has not answered through this node');
  await follow('Logs');
  await see('tr', `lonely${third.id}none–`);
});
