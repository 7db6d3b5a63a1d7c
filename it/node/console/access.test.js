// Other origins, signing in under TLS, and roles.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { test } from 'node:test';
import { LOCKED_URL, OPEN_URL, PASSWORD, accessibilityFaults, api, browser, chooser, follow, inLog, open, page, press, see, source, typeSource, unique, until, write } from './browser.js';

const ADMIN = { url: LOCKED_URL, headers: { Authorization: `Basic ${btoa(`admin:${PASSWORD}`)}` } };

async function signIn(user, secret) {
  await page.getByLabel('User').fill(user);
  await page.getByLabel('Password').fill(secret);
  await press('Sign in');
}

async function tokenOf(user) {
  await api('Users/PutUser', { user }, ADMIN);
  return (await api('Users/CreateToken', { user: user.name, token: { name: 'web' } }, ADMIN)).secret;
}

test('a page of another origin cannot append', async (t) => {
  const other = createServer((_, response) => response.end('<title>Elsewhere</title>')).listen(0, '127.0.0.1');
  await once(other, 'listening');
  const stranger = await browser.newPage();
  t.after(() => stranger.close().finally(() => other.close()));
  const stream = unique('forged');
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

test('signing in stores nothing, and an empty node invites an append', async () => {
  await until(() => api('Cluster/GetStatus', {}, ADMIN).then(({ leader }) => leader, () => false));
  await open('overview', '', LOCKED_URL);
  await signIn('admin', 'not the password');
  await see('.notice.bad', /./);
  assert.deepEqual(await accessibilityFaults(), []);
  await signIn('admin', PASSWORD);
  await follow('Append an event');
  await press('Append');
  await see('.verdict.good', 'position 1');
  assert.deepEqual(await page.evaluate(() => [localStorage.length, sessionStorage.length, document.cookie]), [0, 0, '']);

  await press('Sign out');
  await see('h1', 'Sign in');
});

test('a user without the monitor role lands on the streams that are theirs to read', async () => {
  await api('Streams/Append', write('payroll-1', 'Paid', {}), ADMIN);
  await page.goto(LOCKED_URL);
  await signIn('', await tokenOf({ name: 'shop', read: ['order-'] }));

  await see('td', 'OrderPlaced');
  await see('.picker', 'order-1');
  assert.doesNotMatch(await page.locator('body').innerText(), /payroll|Paid|Overview|tidemark\.v1/);
});

test('unsaved source outlasts the end of a sign-in', async () => {
  await open('projections', '', LOCKED_URL);
  await signIn('', await tokenOf({ name: 'leaver', admin: true }));
  await typeSource('// half a thought');
  await api('Users/DeleteUser', { name: 'leaver' }, ADMIN);
  await see('h1', 'Sign in');

  await signIn('admin', PASSWORD);
  await see('.badge', 'unsaved');
  assert.equal(await source(), '// half a thought');
});

test('a user whose only roles are in another log lands and works there, and sees no other', async () => {
  const acme = inLog('acme', ADMIN);
  await api('Logs/CreateLog', { name: 'acme' }, ADMIN);
  await api('Users/PutUser', { user: { name: 'tenant', admin: true }, password: PASSWORD }, acme);
  await open('append', '', LOCKED_URL);
  await signIn('tenant', PASSWORD);
  await press('Append');
  await see('.verdict.good', 'position 1');
  assert.equal((await api('Streams/Read', {}, acme)).events.length, 1);
  assert.deepEqual(await chooser().locator('option').allInnerTexts(), ['acme']);
  await follow('Cluster');
  await see('.stat', '1 of 1');

  await follow('Logs');
  await see('td', 'acme');
  assert.doesNotMatch(await page.locator('main').innerText(), /default|New log|delete/);
  await page.goto(`${LOCKED_URL}/#/streams?log=globex`);
  await see('header', 'There is no log “globex” in which you have a role');
});
