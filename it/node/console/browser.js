// What the console's tests share: headless Chromium, and calls to the nodes that ConsoleTest has started.

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { after, afterEach, before, beforeEach } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import axe from 'axe-core';
import { chromium } from 'playwright-core';

export const { OPEN_URL, LOCKED_URL, PASSWORD } = process.env;

/** Three nodes, each `{id, url, pid}`. */
export const CLUSTER = JSON.parse(process.env.CLUSTER ?? '[]');

const FLAGS = ['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking', '--disable-component-update', '--disable-sync'];
const ORIGINS = [OPEN_URL, LOCKED_URL, ...CLUSTER.map(({ url }) => url)];

export let browser, page;
const mishaps = [];

before(async () => {
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: FLAGS });
});
beforeEach(async () => {
  page = await browser.newPage({ ignoreHTTPSErrors: true, viewport: { width: 1280, height: 720 } });
  page.on('dialog', (dialog) => dialog.accept());
  page.on('pageerror', (error) => mishaps.push(error.stack));
  page.on('console', (line) => line.text().includes('Content Security Policy') && mishaps.push(line.text()));
  page.on('request', (request) => ORIGINS.includes(new URL(request.url()).origin) || mishaps.push(request.url()));
});
afterEach(async () => {
  await page.close();
  assert.deepEqual(mishaps.splice(0), []);
});
after(() => browser?.close());

export async function api(method, request = {}, node = { url: OPEN_URL }) {
  const headers = { 'Content-Type': 'application/json', ...node.headers };
  const response = await fetch(`${node.url}/v1/${method}`, { method: 'POST', headers, body: JSON.stringify(request) });
  const text = await response.text();
  assert.ok(response.ok, text);
  return JSON.parse(text.split('\n')[0]);
}

export async function until(condition) {
  const limit = AbortSignal.timeout(60_000);
  while (!(await condition())) {
    await setTimeout(20, null, { signal: limit });
  }
}

export const unique = (word) => `${word}${randomUUID().slice(0, 6)}`;
export const base64 = (bytes) => Buffer.from(bytes).toString('base64');
export const writeOf = (stream, ...events) => ({ policy: 'none', writes: [{ stream, events: events.map((event) => ({ id: randomUUID(), ...event })) }] });
export const write = (stream, type, ...data) => writeOf(stream, ...data.map((one) => ({ type, data: base64(JSON.stringify(one)) })));
export const policyNamed = async (name) => (await api('Policies/ListPolicies')).policies.find((policy) => policy.name === name);

export const open = (screen, name = '', url = OPEN_URL) => page.goto(`${url}/#/${screen}/${encodeURIComponent(name)}`);
export const chooser = () => page.locator('#log select');
export const inLog = (log, node = { url: OPEN_URL }) => ({ ...node, headers: { ...node.headers, 'Tidemark-Log': log } });
export const press = (name, within = page) => within.getByRole('button', { name, exact: true }).click();
export const follow = (name) => page.getByRole('link', { name, exact: true }).first().click();
export const see = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
export const labelled = (label) => page.getByLabel(label, { exact: true });
export const source = () => page.locator('input[name=source]').inputValue();

export async function typeSource(text) {
  await page.locator('.CodeMirror-line').first().click();
  await page.keyboard.press('ControlOrMeta+a');
  await page.keyboard.insertText(text);
  await until(async () => (await source()) === text);
}

/** What axe finds serious or critical on the page as it stands. */
export async function accessibilityFaults() {
  await page.evaluate(`window.axe ?? void (() => { ${axe.source} })()`);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ['violations'], preload: false }));
  return violations.filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
}

const VIEWS = [[1280, 'light'], [390, 'dark'], [1280, 'dark'], [390, 'light']];

/** What sticks out of the window, and the text that is squeezed into a sliver. */
const misfits = () => page.evaluate(() => [
  ...[...document.querySelectorAll('main :is(button, td, input, .stat), nav a, #log select')].filter((one) => one.getBoundingClientRect().right > innerWidth),
  ...[...document.querySelectorAll('td.wide > div')].filter((one) => one.checkVisibility() && one.clientWidth < 200),
].map((one) => one.outerHTML));

/** The page must fit and pass axe, light and dark, wide and narrow. With SCREENSHOTS set, each view is saved under the name. */
export async function checkViews(name) {
  for (const [width, colorScheme] of VIEWS) {
    await page.setViewportSize({ width, height: 720 });
    await page.emulateMedia({ colorScheme });
    if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-${width}-${colorScheme}.png`, fullPage: true });
    assert.deepEqual([...await misfits(), ...await accessibilityFaults()], [], `${name}, ${width} px, ${colorScheme}`);
  }
}
