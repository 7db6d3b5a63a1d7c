// Keeps the keyboard's place when the element that has the focus is taken off the page.

const CONTROLS = 'a, button, input, select, textarea, summary';

/** The control that the user was on last, and the elements around it from the inside out. */
let last = null;
let standIn = null;

const nameOf = (control) => `${control.localName} ${control.name || control.ariaLabel || control.textContent}`;

addEventListener('focusin', ({ target }) => {
  if (target === standIn) return;
  const around = [];
  for (let parent = target.parentElement; parent; parent = parent.parentElement) around.push(parent);
  last = { control: target, name: nameOf(target), around };
  standIn = null;
});

/** Focus goes to the control's successor. Until there is one, it rests on what surrounded the control. */
export function restoreFocus() {
  if (!last || last.control.isConnected || ![document.body, standIn].includes(document.activeElement)) return;
  const place = last.around.find((element) => element.isConnected);
  const successor = [...place.querySelectorAll(CONTROLS)].find((control) => nameOf(control) === last.name);
  if (successor) {
    successor.focus({ preventScroll: true });
  } else {
    standIn = place;
    focusOn(place);
  }
}

export function focusOn(element) {
  element.tabIndex = -1;
  element.focus({ preventScroll: true });
}
