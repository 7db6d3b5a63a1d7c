// Shows the screen that the address names, once it is known what the user may see.

import { addressOf, currentAddress } from './core/address.js';
import { call, isSignedIn, whenUnauthenticated } from './core/api.js';
import { fill, h, update } from './core/dom.js';
import { draftKeys, dropDraft } from './core/drafts.js';
import { focusOn } from './core/focus.js';
import { watchHealth } from './core/health.js';
import { PERIOD_MILLIS } from './core/resource.js';
import { verdict } from './parts/widgets.js';
import { append } from './screens/append.js';
import { cluster } from './screens/cluster.js';
import { erasures } from './screens/erasures.js';
import { event } from './screens/event.js';
import { overview } from './screens/overview.js';
import { policies } from './screens/policies.js';
import { projections } from './screens/projections.js';
import { propagators } from './screens/propagators.js';
import { query } from './screens/query.js';
import { schedules } from './screens/schedules.js';
import { signInForm } from './screens/sign-in.js';
import { streams } from './screens/streams.js';

/** A screen gets `{name, parameters, signal, mayMonitor}` and returns its elements. It stops when the signal says so. */
const SCREENS = new Map(Object.entries({ overview, streams, event, append, query, policies, projections, propagators, schedules, erasures, cluster }));
const FOR_EVERY_USER = ['streams', 'event', 'append', 'query', 'schedules'];

const [root, nav, banner, signOut] = ['#screen', 'nav', '#health', '#sign-out'].map((selector) => document.querySelector(selector));
const titleOf = (screen) => screen[0].toUpperCase() + screen.slice(1);

/** Null while nobody is signed in, on a node that asks for that. */
let session = null;
let shown = { screen: null, work: new AbortController() };

function replaceScreen(screen, title, build) {
  const previous = shown.screen;
  shown.work.abort();
  shown = { screen, work: new AbortController() };
  document.title = `${title} · Tidemark`;
  signOut.hidden = !isSignedIn();
  fill(root, build(shown.work.signal));
  if (previous !== null && previous !== screen) {
    focusOn(root.querySelector('h1') ?? root);
    scrollTo(0, 0);
  }
}

function show() {
  if (session === null) return;
  const { mayMonitor } = session;
  const allowed = [...SCREENS.keys()].filter((one) => mayMonitor || FOR_EVERY_USER.includes(one));
  try {
    const { screen: asked, name, parameters } = currentAddress();
    const screen = allowed.includes(asked) ? asked : allowed[0];
    update(nav, allowed.filter((one) => one !== 'event').map((one) => h('a', { href: addressOf(one), 'aria-current': one === screen && 'page' }, titleOf(one))));
    const own = screen === asked ? { name, parameters } : { name: '', parameters: {} };
    replaceScreen(screen, [own.name, titleOf(screen)].filter(Boolean).join(' · '), (signal) => [
      screen !== asked && SCREENS.has(asked) && verdict('idle', `${titleOf(asked)} needs the monitor role, which you do not have.`),
      SCREENS.get(screen)({ ...own, signal, mayMonitor }),
    ]);
  } catch (error) {
    replaceScreen('', 'Error', () => verdict('bad', `This address cannot be shown: ${error.message}`));
  }
}

/** A node that is slow to say which roles the user has is taken to allow all, and refuses each screen itself. */
async function begin() {
  const refusal = await call('Policies/ListPolicies', {}, PERIOD_MILLIS).then(() => null, (error) => error.status);
  if (refusal === 401) return;
  session = { mayMonitor: refusal !== 403, work: new AbortController() };
  watchHealth(banner, session.work.signal);
  show();
}

whenUnauthenticated(() => {
  if (shown.screen === 'sign-in') return;
  session?.work.abort();
  session = null;
  update(nav);
  fill(document.querySelector('#late'));
  replaceScreen('sign-in', 'Sign in', () => signInForm(begin));
  root.querySelector('input').focus();
});

signOut.addEventListener('click', () => {
  if (draftKeys().length === 0 || confirm('Sign out, and discard your unsaved edits?')) {
    draftKeys().forEach(dropDraft);
    location.reload();
  }
});
addEventListener('hashchange', show);
begin();
