// Asks for credentials.

import { signIn } from './api.js';
import { fill, h } from './dom.js';
import { Notice, field, input, submit } from './widgets.js';

export function signInForm(root, onSignedIn) {
  const notice = new Notice();
  const attempt = (form) => signIn(form.get('user'), form.get('secret')).then(onSignedIn);
  fill(root, h('section', { class: 'card sign-in' },
    h('h1', {}, 'Sign in'),
    h('p', { class: 'muted' }, 'The console forgets your credentials when this page is closed or reloaded.'),
    notice.form(attempt,
      field('User, or nothing for a token', input('user', { autocomplete: 'username' })),
      field('Password or token', input('secret', { type: 'password', autocomplete: 'current-password', required: true })),
      notice.element,
      submit('Sign in'))));
  root.querySelector('input').focus();
}
