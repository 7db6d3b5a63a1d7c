// Choosing a log, and keeping each log's things to itself. The tests build on each other.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { OPEN_URL, api, checkViews, chooser, follow, inLog, labelled, open, page, press, see, until, write } from './browser.js';

const ACME = inLog('acme');
const policiesOf = async (node) => (await api('Policies/ListPolicies', {}, node)).policies.map(({ name }) => name);
const screenText = () => page.locator('main').innerText();

async function choose(log) {
  await chooser().selectOption(log);
  await until(async () => (await page.title()).includes('acme') === (log === 'acme'));
}

/** Lets the next such call reach the node, and keeps its answer back. Gives a function that waits for that, and then gives the release. */
async function holdAnswer(method) {
  let release;
  await page.route(`**/${method}`, async (route) => {
    const response = await route.fetch();
    release = () => Promise.all([page.waitForEvent('requestfinished', (request) => request === route.request()), route.fulfill({ response })]);
  }, { times: 1 });
  return () => until(() => release).then(() => release);
}

test('with one log there is no chooser, until a second is created', async () => {
  await open('cluster');
  await see('td');
  assert.doesNotMatch(await page.locator('aside').innerText(), /Log/);

  await follow('Manage logs');
  await page.getByText('New log').click();
  await page.getByLabel('Name, of').fill('default');
  await press('Create');
  await see('.notice.bad', 'There is a log “default” already');
  await page.getByLabel('Name, of').fill('acme');
  await press('Create');
  await see('.notice.good', 'Created “acme” on n1');
  await follow('Open it');
  await see('.empty', 'The log is empty');
  assert.equal(await chooser().inputValue(), 'acme');
});

test('every screen calls the chosen log and links within it, through reload and Back', async () => {
  await api('Streams/Append', write('theirs', 'OfAcme', {}), ACME);
  await api('Streams/Append', write('ours', 'OfDefault', {}));
  await open('streams', 'ours');
  await see('td', 'OfDefault');
  await chooser().focus();
  await page.keyboard.press('ArrowDown');
  await see('td', 'OfAcme');
  assert.equal(await page.evaluate(() => document.activeElement.name), 'log');
  assert.doesNotMatch(await screenText(), /OfDefault|ours/);
  await page.goBack();
  await see('td', 'OfDefault');
  assert.equal(await chooser().inputValue(), 'default');
  await page.goForward();
  await page.reload();
  await see('td', 'OfAcme');

  const strays = [];
  page.on('request', (request) => request.headers()['tidemark-log'] === 'acme' || /ListLogs|ListNodes/.test(request.url()) || strays.push(request.url()));
  for (const screen of ['Overview', 'Streams', 'Append', 'Query', 'Policies', 'Projections', 'Propagators', 'Schedules', 'Erasures', 'Cluster']) {
    await follow(screen);
    await until(async () => (await page.title()).startsWith(screen) && !(await screenText()).includes('Loading'));
    const links = await page.locator('a').evaluateAll((all) => all.map(({ href }) => href));
    assert.deepEqual(links.filter((href) => !href.includes('log=acme')), [], screen);
  }
  assert.deepEqual(strays.filter((url) => url.includes('/v1/')), []);
});

test('an edit stays in its log, and so does the rest of a save whose answer is late', async () => {
  await api('Subscriptions/PutSubscription', { name: 'mail' }, ACME);
  await page.goto(`${OPEN_URL}/#/policies?log=acme`);
  await labelled('Name').fill('mailed');
  await page.getByLabel('mail', { exact: true }).first().check();
  await choose('default');
  assert.equal(await labelled('Name').inputValue(), '');
  await labelled('Name').fill('unfinished');
  await choose('acme');
  assert.equal(await labelled('Name').inputValue(), 'mailed');

  const held = await holdAnswer('PutPolicy');
  await press('Save');
  const release = await held();
  await choose('default');
  await release();
  await follow('Append');
  await follow('Policies');
  assert.equal(await labelled('Name').inputValue(), 'unfinished');
  assert.doesNotMatch(await screenText(), /mailed/);
  assert.ok(!(await policiesOf()).includes('mailed'));

  await chooser().selectOption('acme');
  await see('.notice.good', 'Saved “mailed”');
  assert.deepEqual(await policiesOf(ACME), ['mailed']);
});

test('a deletion that is still checking when the log changes deletes in neither', async () => {
  await api('Subscriptions/PutSubscription', { name: 'mail' });
  await api('Policies/PutPolicy', { name: 'mailed', all: ['mail'] });
  await page.goto(`${OPEN_URL}/#/policies/mailed?log=acme`);
  await see('h2', 'mailed');
  const held = await holdAnswer('ListPolicies');
  await press('Delete');
  const release = await held();
  await choose('default');
  await release();
  await choose('acme');
  await see('#late', 'Nothing was changed');
  await choose('default');
  assert.doesNotMatch(await screenText(), /Nothing was changed/);
  assert.deepEqual([(await policiesOf()).includes('mailed'), await policiesOf(ACME)], [true, ['mailed']]);
});

test('the plots hold readings of one log only', async () => {
  const plotted = () => page.evaluate(async () => (await import('./core/status.js')).lastMinute().map(({ status }) => status.logId));
  await open('overview');
  await see('time-plot');
  await choose('acme');
  await see('time-plot');
  assert.deepEqual([...new Set(await plotted())], [(await api('Cluster/FindLeader', {}, ACME)).logId]);
});

test('a hundred logs can be filtered, and the troubled come first', async () => {
  const { logs: real } = await api('Logs/ListLogs');
  const more = Array.from({ length: 98 }, (_, i) => ({ ...real[1], name: `tenant-${i}` }));
  Object.assign(more[70], { name: 'a-long-name-'.repeat(5), leader: '', leaving: ['n2'], warnings: ['node n1 has closed it: <b>the disk failed</b>'] });
  await page.route('**/ListLogs', (route) => route.fulfill({ json: { logs: [...real, ...more] } }));
  await open('logs');
  await see('tbody tr:first-child', '<b>the disk failed</b>');
  assert.equal(await chooser().locator('option').count(), 100);
  await page.getByLabel('contain').fill('a-');
  assert.equal(await page.locator('tbody tr').count(), 1);
  await page.getByLabel('contain').fill('m');
  await page.getByText('New log').click();
  await checkViews('logs');
});

test('deleting needs the name, and a page that was in that log says that it has gone', async (t) => {
  const other = await page.context().browser().newPage();
  t.after(() => other.close());
  await other.goto(`${OPEN_URL}/#/streams?log=acme&live=yes`);
  await other.getByText('OfAcme').waitFor();

  await page.goto(`${OPEN_URL}/#/logs?log=acme`);
  await follow('Move or delete acme');
  await page.getByLabel('to confirm').fill('acne');
  await press('Delete the log');
  await see('.notice.bad', 'Nothing was deleted');
  await checkViews('log');
  await page.getByLabel('to confirm').fill('acme');
  await press('Delete the log');
  await see('.notice', 'Deleted “acme”');
  assert.ok(page.url().endsWith('#/logs'));
  await chooser().waitFor({ state: 'hidden' });
  await other.getByText('There is no log “acme”').waitFor();

  for (const name of ['acme', '<i>ü']) {
    await page.goto(`${OPEN_URL}/#/append?log=${encodeURIComponent(name)}`);
    await see('header', `There is no log “${name}”`);
  }
  await checkViews('no-log');
  await follow('see all logs');
  await follow('default');
  await see('h1', 'Why is my write slow?');
});
