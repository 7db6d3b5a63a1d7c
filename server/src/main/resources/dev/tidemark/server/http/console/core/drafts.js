// Keeps what has been typed and not saved, through navigation, reloads and sign-ins, until the tab is closed. Each log has its own.

import { currentLog } from './log.js';

const PREFIX = 'draft ';

const prefixOf = (log = currentLog()) => `${PREFIX}${log} `;
const storedUnder = (prefix) => Object.keys(sessionStorage).filter((key) => key.startsWith(prefix));

export const draftOf = (key) => JSON.parse(sessionStorage.getItem(prefixOf() + key));
export const keepDraft = (key, draft) => sessionStorage.setItem(prefixOf() + key, JSON.stringify(draft));
export const dropDraft = (key) => sessionStorage.removeItem(prefixOf() + key);
export const draftKeys = () => storedUnder(prefixOf()).map((key) => key.slice(prefixOf().length));

/** In any log. */
export const hasDrafts = () => storedUnder(PREFIX).length > 0;

/** Those of one log, or else of all. */
export const dropDrafts = (log) => storedUnder(log ? prefixOf(log) : PREFIX).forEach((key) => sessionStorage.removeItem(key));

addEventListener('beforeunload', (event) => hasDrafts() && event.preventDefault());
