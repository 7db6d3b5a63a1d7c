// Shows the screen that the address names, once it is known what the user may see.

import { addressOf, currentAddress, go, logInAddress, withLog } from './core/address.js';
import { call, callCluster, isSignedIn, whenUnauthenticated } from './core/api.js';
import { fill, h, update } from './core/dom.js';
import { dropDrafts, hasDrafts } from './core/drafts.js';
import { focusOn } from './core/focus.js';
import { isOutOfReach, watchHealth } from './core/health.js';
import { DEFAULT_LOG, currentLog, enterLog, isLogName } from './core/log.js';
import { PERIOD_MILLIS, Resource } from './core/resource.js';
import { showChooser } from './parts/log-chooser.js';
import { showLateOfThisLog } from './parts/notice.js';
import { empty, verdict } from './parts/widgets.js';
import { append } from './screens/append.js';
import { cluster } from './screens/cluster.js';
import { erasures } from './screens/erasures.js';
import { event } from './screens/event.js';
import { listLogs, logs } from './screens/logs.js';
import { noSuchLog } from './screens/no-such-log.js';
import { overview } from './screens/overview.js';
import { policies } from './screens/policies.js';
import { projections } from './screens/projections.js';
import { propagators } from './screens/propagators.js';
import { query } from './screens/query.js';
import { schedules } from './screens/schedules.js';
import { signInForm } from './screens/sign-in.js';
import { streams } from './screens/streams.js';

/** A screen gets `{name, parameters, signal, mayMonitor, onLogs}` and returns its elements. It stops when the signal says so. */
const SCREENS = new Map(Object.entries({ overview, streams, event, append, query, policies, projections, propagators, schedules, erasures, cluster, logs }));
const FOR_EVERY_USER = ['streams', 'event', 'append', 'query', 'schedules', 'logs'];
const LOGS_PERIOD_MILLIS = 10_000;

const [root, nav, banner, signOut, chooser, brand] = ['#screen', 'nav', '#health', '#sign-out', '#log', '.brand'].map((selector) => document.querySelector(selector));
const titleOf = (screen) => screen[0].toUpperCase() + screen.slice(1);

/** Null while nobody is signed in, on a node that asks for that. */
let session = null;

/** What the user may do in the present log, once `isKnown`. */
let visit = null;
let shown = { screen: null, work: new AbortController() };

function replaceScreen(screen, title, build) {
  const previous = shown.screen;
  shown.work.abort();
  shown = { screen, work: new AbortController() };
  document.title = [title, currentLog() !== DEFAULT_LOG && currentLog(), 'Tidemark'].filter(Boolean).join(' · ');
  signOut.hidden = !isSignedIn();
  fill(root, build(shown.work.signal));
  if (previous !== null && previous !== screen && !chooser.contains(document.activeElement)) {
    focusOn(root.querySelector('h1') ?? root);
    scrollTo(0, 0);
  }
}

const allowedScreens = () => [...SCREENS.keys()].filter((one) => visit.mayMonitor || FOR_EVERY_USER.includes(one));

/** The screen stays, but not its subject, which the other log may not have. */
function choose(log) {
  const screen = SCREENS.has(shown.screen) ? shown.screen : '';
  go(addressOf(screen === 'event' ? 'streams' : screen, '', { log }));
}

/** The chooser and the links to the screens. Those of a log that is out of reach are left out. */
function showFrame() {
  showChooser(chooser, session.names, choose);
  brand.href = addressOf('');
  if (!visit.isKnown) return;
  const listed = (one) => (one === 'logs' ? !chooser.hidden || shown.screen === one : one !== 'event' && !visit.outOfReach);
  update(nav, allowedScreens().filter(listed).map((one) => h('a', { href: addressOf(one), 'aria-current': one === shown.screen && 'page' }, titleOf(one))));
}

/** The address names no log, and the user has roles only in others than "default". */
const belongsElsewhere = () => logInAddress() === null && session.names.length > 0 && !session.names.includes(DEFAULT_LOG);

function onLogs(all) {
  session.names = all.map((log) => log.name);
  if (belongsElsewhere()) show();
  else showFrame();
}

function showScreen() {
  const allowed = allowedScreens();
  try {
    const { screen: asked, name, parameters } = currentAddress();
    const screen = allowed.includes(asked) ? asked : allowed[0];
    const own = screen === asked ? { name, parameters } : { name: '', parameters: {} };
    if (visit.outOfReach && screen !== 'logs') {
      replaceScreen('no-log', 'No such log', () => noSuchLog(visit.outOfReach));
    } else {
      replaceScreen(screen, [own.name, titleOf(screen)].filter(Boolean).join(' · '), (signal) => [
        screen !== asked && SCREENS.has(asked) && verdict('idle', `${titleOf(asked)} needs the monitor role, which you do not have.`),
        SCREENS.get(screen)({ ...own, signal, mayMonitor: visit.mayMonitor, onLogs }),
      ]);
    }
  } catch (error) {
    replaceScreen('', 'Error', () => verdict('bad', `This address cannot be shown: ${error.message}`));
  }
  showFrame();
}

/** Why the user cannot work in the log, if so. */
const obstacleIn = (error) => isOutOfReach(error) && (error.status === 403 ? 'no-role' : 'unknown');

/** A node that is slow to say which roles the user has is taken to allow all, and refuses each screen itself. */
async function enter(log) {
  visit?.work.abort();
  shown.work.abort();
  enterLog(log);
  const own = { log, work: new AbortController(), isKnown: false };
  visit = own;
  showLateOfThisLog();
  fill(root, empty('Loading…'));
  update(nav);
  showFrame();
  if (isLogName(log)) {
    const refusalOf = (method) => call(method, {}, PERIOD_MILLIS).then(() => null, (error) => error);
    const [monitoring, any] = await Promise.all(['Policies/ListPolicies', 'Cluster/FindLeader'].map(refusalOf));
    if (own.work.signal.aborted) return;
    Object.assign(own, { mayMonitor: monitoring?.status !== 403, outOfReach: log !== DEFAULT_LOG && obstacleIn(any) });
    const pulse = watchHealth(banner, own.work.signal);
    // The log has been deleted or created, or the user's roles in it have gone or come.
    pulse.onChange((isNew) => log !== DEFAULT_LOG && (own.outOfReach ? isNew : isOutOfReach(pulse.error)) && enter(log));
  } else {
    own.outOfReach = 'unknown';
  }
  own.isKnown = true;
  showScreen();
}

function show() {
  if (session === null) return;
  if (belongsElsewhere()) history.replaceState(null, '', withLog(session.names[0]));
  const log = logInAddress() ?? DEFAULT_LOG;
  if (log !== visit?.log) enter(log);
  else if (visit.isKnown) showScreen();
}

async function begin() {
  const first = await callCluster('Logs/ListLogs', {}, 2 * PERIOD_MILLIS).catch((error) => error);
  if (first.status === 401) return;
  session = { names: (first.logs ?? []).map((log) => log.name), work: new AbortController() };
  show();
  const list = new Resource(listLogs, session.work.signal, LOGS_PERIOD_MILLIS);
  list.onChange((isNew) => isNew && onLogs(list.value));
}

whenUnauthenticated(() => {
  if (shown.screen === 'sign-in') return;
  session?.work.abort();
  visit?.work.abort();
  [session, visit] = [null, null];
  chooser.hidden = true;
  update(nav);
  fill(document.querySelector('#late'));
  replaceScreen('sign-in', 'Sign in', () => signInForm(begin));
  root.querySelector('input').focus();
});

signOut.addEventListener('click', () => {
  if (!hasDrafts() || confirm('Sign out, and discard your unsaved edits?')) {
    dropDrafts();
    location.reload();
  }
});
addEventListener('hashchange', show);
begin();
