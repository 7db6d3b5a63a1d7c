// Asks for credentials.

import { signIn } from '../core/api.js';
import { hasDrafts } from '../core/drafts.js';
import { h } from '../core/dom.js';
import { Notice } from '../parts/notice.js';
import { field, input, muted, submit } from '../parts/widgets.js';

export function signInForm(onSignedIn) {
  const notice = new Notice();
  const attempt = (form) => signIn(form.get('user'), form.get('secret')).then(onSignedIn, (error) => ({ tone: 'bad', text: error.message }));
  return h('section', { class: 'card sign-in' },
    h('h1', {}, 'Sign in'),
    muted('The console forgets your credentials when this page is closed or reloaded.', hasDrafts() && ' Your unsaved edits are kept.'),
    notice.form(attempt,
      field('User, or nothing for a token', input('user', { autocomplete: 'username' })),
      field('Password or token', input('secret', { type: 'password', autocomplete: 'current-password', required: true })),
      notice.element,
      submit('Sign in')));
}
