// Keeps what has been typed and not saved, through navigation, reloads and sign-ins, until the tab is closed.

const PREFIX = 'draft ';

export const draftOf = (key) => JSON.parse(sessionStorage.getItem(PREFIX + key));
export const keepDraft = (key, draft) => sessionStorage.setItem(PREFIX + key, JSON.stringify(draft));
export const dropDraft = (key) => sessionStorage.removeItem(PREFIX + key);
export const draftKeys = () => Object.keys(sessionStorage).filter((key) => key.startsWith(PREFIX)).map((key) => key.slice(PREFIX.length));

addEventListener('beforeunload', (event) => draftKeys().length > 0 && event.preventDefault());
