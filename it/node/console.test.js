// Uses the web console in headless Chromium. ConsoleTest starts the nodes.

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { after, afterEach, before, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { chromium } from 'playwright-core';

const { CHROMIUM, OPEN_URL, LOCKED_URL, PASSWORD, PREFIX } = process.env;
const FLAGS = ['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking', '--disable-component-update', '--disable-sync'];

let browser, page;
const mishaps = [];

before(async () => {
  browser = await chromium.launch({ executablePath: CHROMIUM, args: FLAGS });
  page = await browser.newPage();
  page.on('dialog', (dialog) => dialog.accept());
  page.on('pageerror', (error) => mishaps.push(error.stack));
  page.on('console', (line) => line.text().includes('Content Security Policy') && mishaps.push(line.text()));
  page.on('request', (request) => [OPEN_URL, LOCKED_URL].includes(new URL(request.url()).origin) || mishaps.push(request.url()));
});
afterEach(() => assert.deepEqual(mishaps.splice(0), []));
after(() => browser?.close());

async function api(method, request, node = { url: OPEN_URL }) {
  const headers = { 'Content-Type': 'application/json', ...node.headers };
  const response = await fetch(`${node.url}/v1/${method}`, { method: 'POST', headers, body: JSON.stringify(request) });
  const text = await response.text();
  assert.ok(response.ok, text);
  return JSON.parse(text.split('\n')[0]);
}

async function until(condition) {
  const limit = AbortSignal.timeout(60_000);
  while (!(await condition())) {
    await setTimeout(20, null, { signal: limit });
  }
}

const write = (stream, type, ...data) => ({
  writes: [{ stream, events: data.map((one) => ({ id: randomUUID(), type, data: Buffer.from(JSON.stringify(one)).toString('base64') })) }],
});
const open = (screen, name = '') => page.goto(`${OPEN_URL}/#/${screen}/${encodeURIComponent(name)}`);
const press = (name, within = page) => within.getByRole('button', { name, exact: true }).click();
const see = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

test('a policy made in the console is plotted, and who holds it up is named', async () => {
  const [policy, slow] = [`${PREFIX}-checkout`, `${PREFIX}-billing`];
  await api('Subscriptions/PutSubscription', { name: slow, filter: { streams: [policy] } });
  await open('policies');
  await page.getByLabel('Name', { exact: true }).fill(policy);
  await page.getByLabel('Timeout').fill('120');
  await page.getByRole('group', { name: 'All of these' }).getByLabel(slow).check();
  await page.getByLabel('How many').fill('2');
  await press('Save');
  await see('form .notice.bad', /any/);
  await page.getByLabel('How many').fill('0');
  await press('Save');
  await see('.notice.good', 'Saved');

  const held = assert.rejects(api('Streams/Append', { ...write(policy, 'Noted', {}), policy }), /was not met/);
  await open('overview');
  const card = `section[aria-label="${policy}"]`;
  await see(`${card} .verdict`, `${slow} is holding up 1 write`);
  await page.locator(`${card} path.series-0[d*="L"]`).waitFor({ state: 'attached' });

  await page.locator(`${card} .verdict a`).click();
  await press('Pause');
  await held;
  await open('overview');
  await see(`${card} .verdict`, `${slow} is paused`);
});

test('markup in a stream name, a type or data stays text, and older events are a page away', async () => {
  const markup = '<img src=x onerror=alert(1)><b>bold</b>';
  const stream = `${PREFIX}/${markup}`;
  await api('Streams/Append', write(stream, markup, 'the first', ...Array(25).fill(markup)));
  await open('streams');
  await page.locator('.picker').getByText(stream).click();
  await see('h2', stream);
  await page.locator('summary').first().click();
  assert.equal(await page.locator('pre').first().textContent(), JSON.stringify(markup));
  assert.equal(await page.locator('main img, main b').count(), 0);

  await press('Older', page.locator('.card', { has: page.locator('h2') }));
  await see('summary', 'the first');
  assert.equal(await page.locator('tbody tr').count(), 1);
});

test('a projection is refused at its wrong line, then saved, freed of poison and queried', async () => {
  const name = `${PREFIX}-sum`;
  const source = (line) => `fromStream('${name}').foreachStream().when({\n  $init: () => ({ n: 0 }),\n  ${line}\n}).indexBy('n');`;
  const { position } = await api('Streams/Append', write(name, 'Noted', { add: { n: 2 } }, {}, { add: { n: 5 } }));
  await open('projections');
  await page.getByLabel('Name', { exact: true }).fill(name);
  await page.getByLabel('Source').fill(source('Noted(s, e) { s.n += ; },'));
  await press('Save');
  assert.equal(await page.locator('.gutter .wrong').textContent(), '3');
  await see('form .notice.bad', /./);
  await page.getByLabel('Source').fill(source('Noted(s, e) { s.n += e.data.add.n; },'));
  await press('Save');
  await see('.notice.good', 'Saved');

  await open('propagators', name);
  await press('Retry');
  await see('.notice.good', `Position ${position - 1} is being tried again`);
  await until(async () => (await api('Propagators/ListPoison', { name })).events[0]?.state === 'FAULTING');
  await press('Skip');
  await see('td .badge', 'skipped');

  await api('Projections/Query', { projection: name, freshness: { minPosition: position } });
  await open('query', name);
  await see('td code', '{"n":7}');
  await page.getByLabel('Indexed field').fill('n');
  await page.getByLabel('Match').selectOption('above');
  await page.getByLabel('Value').fill('7');
  await press('Run');
  await see('.empty', 'No row matches');
});

test('a page of another origin cannot append', async (t) => {
  const other = createServer((_, response) => response.end('<title>Elsewhere</title>')).listen(0, '127.0.0.1');
  await once(other, 'listening');
  const stranger = await browser.newPage();
  t.after(() => stranger.close().finally(() => other.close()));
  const stream = `${PREFIX}-forged`;
  const attempt = ([url, body]) => Promise.allSettled([
    fetch(url, { method: 'POST', body, headers: { 'Content-Type': 'application/json' } }),
    fetch(url, { method: 'POST', body, mode: 'no-cors' }),
    fetch(url, { method: 'POST', body: new Blob([body]), mode: 'no-cors' }),
  ]).then(() => {});
  const request = [`${OPEN_URL}/v1/Streams/Append`, JSON.stringify(write(stream, 'Noted', {}))];

  await stranger.goto(`http://127.0.0.1:${other.address().port}/`);
  await stranger.evaluate(attempt, request);
  assert.equal((await api('Streams/Read', { stream })).events.length, 0);

  await open('streams');
  await page.evaluate(attempt, request);
  assert.equal((await api('Streams/Read', { stream })).events.length, 1, 'the same request works from the console');
});

test('signing in shows the cluster, and stores nothing', async () => {
  await until(() => fetch(`${LOCKED_URL}/readyz`).then((response) => response.ok, () => false));
  await page.goto(`${LOCKED_URL}/#/cluster`);
  await page.getByLabel('User').fill('admin');
  await page.getByLabel('Password').fill('not the password');
  await press('Sign in');
  await see('.notice.bad', /./);
  await page.getByLabel('Password').fill(PASSWORD);
  await press('Sign in');
  await see('td .badge', 'leader');
  assert.deepEqual(await page.evaluate(() => [localStorage.length, sessionStorage.length, document.cookie]), [0, 0, '']);

  await press('Sign out');
  await see('h1', 'Sign in');
});

test('a token signs in, and shows only what its user may read', async () => {
  const admin = { url: LOCKED_URL, headers: { Authorization: `Basic ${btoa(`admin:${PASSWORD}`)}` } };
  await api('Streams/Append', write('payroll-1', 'Paid', {}), admin);
  await api('Streams/Append', write('order-1', 'Placed', {}), admin);
  await api('Users/PutUser', { user: { name: 'shop', read: ['order-'] } }, admin);
  const { secret } = await api('Users/CreateToken', { user: 'shop', token: { name: 'web' } }, admin);

  await page.getByLabel('Password').fill(secret);
  await press('Sign in');
  await see('.notice.bad', 'may not');
  await page.getByRole('link', { name: 'Streams', exact: true }).click();
  await see('td', 'Placed');
  assert.doesNotMatch(await page.locator('body').innerText(), /payroll|Paid/);
});
