// Shows the screen that the address names: #/SCREEN or #/SCREEN/NAME.

import { isSignedIn, whenUnauthenticated } from './api.js';
import { cluster } from './cluster.js';
import { fill, h } from './dom.js';
import { overview } from './overview.js';
import { policies } from './policies.js';
import { projections } from './projections.js';
import { propagators } from './propagators.js';
import { query } from './query.js';
import { signInForm } from './sign-in.js';
import { streams } from './streams.js';
import { route } from './widgets.js';

/** A screen fills its root, and stops its own work when the signal says so. */
const SCREENS = new Map(Object.entries({ overview, streams, query, policies, projections, propagators, cluster }));

const signOut = document.querySelector('#sign-out');
let current = new AbortController();

/** Each screen has a root of its own, so that a late answer cannot draw over the next. */
function freshRoot() {
  current.abort();
  current = new AbortController();
  signOut.hidden = !isSignedIn();
  const root = h('div');
  fill(document.querySelector('main'), root);
  return root;
}

async function show() {
  const [, asked, name = ''] = location.hash.split('/');
  const screen = SCREENS.has(asked) ? asked : 'overview';
  fill(document.querySelector('nav'), [...SCREENS.keys()].map((one) =>
    h('a', { href: route(one), 'aria-current': one === screen && 'page' }, one[0].toUpperCase() + one.slice(1))));
  const root = freshRoot();
  try {
    await SCREENS.get(screen)(root, decodeURIComponent(name), current.signal);
  } catch (error) {
    fill(root, h('p', { class: 'notice bad', role: 'alert' }, error.message));
  }
}

whenUnauthenticated(() => document.querySelector('.sign-in') ?? signInForm(freshRoot(), show));
signOut.addEventListener('click', () => location.reload());
addEventListener('hashchange', show);
show();
