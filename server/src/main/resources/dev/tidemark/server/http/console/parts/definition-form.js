// The one way in which a named definition is edited and saved. A save changes only the fields that
// were edited, and only if the definition is still as it was read. Edits are kept until then.

import { addressOf, go, takeNews } from '../core/address.js';
import { draftOf, dropDraft, keepDraft } from '../core/drafts.js';
import { fill, h } from '../core/dom.js';
import { Notice } from './notice.js';
import { bar, submit, tag } from './widgets.js';

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const differing = (from, to) => Object.fromEntries(Object.entries(to).filter(([name, value]) => !same(value, from[name])));

export const draftKey = (screen, name) => `${screen}/${name}`;

/**
 * `kind` says what is particular to the definition:
 * - `screen`, `noun`, and `blank`, which a new one starts from
 * - `valuesOf(definition)` and `valuesIn(formData)`, which give the form's values by name
 * - `changed(definition, edits, values)`, the definition with those of its values that were edited
 * - `controls(values, isNew)`
 * - `put(request, base)`, which returns the news to show; `read(name)`, which gives null if there is none; `remove(name)`
 */
export class DefinitionForm {
  notice = new Notice();

  #kind;
  #name;
  #key;
  #stored;
  #base;
  #form;
  #unsaved = h('span');

  /** `stored` is null for a new one, and for one that has been deleted since it was edited. */
  constructor(kind, name, stored, ...moreButtons) {
    [this.#kind, this.#name, this.#stored, this.#key] = [kind, name, stored, draftKey(kind.screen, name)];
    const draft = draftOf(this.#key);
    this.#base = draft ? draft.base : stored;
    const values = { ...this.#valuesOfBase(), ...draft?.edits };
    this.#form = this.notice.form(() => this.#save(), kind.controls(values, name === ''), this.notice.element,
      bar(submit('Save'), moreButtons, this.#unsaved, h('span', { class: 'grow' }),
        stored && this.notice.button('Delete', () => this.#remove(), `Delete ${kind.noun} “${name}”?`)));
    this.#form.addEventListener('input', () => this.#keep());
    this.#showUnsaved(draft !== null);
    this.notice.show(takeNews());
  }

  get element() {
    return this.#form;
  }

  get values() {
    return this.#kind.valuesIn(new FormData(this.#form));
  }

  get edits() {
    return differing(this.#valuesOfBase(), this.values);
  }

  #valuesOfBase() {
    return this.#kind.valuesOf(this.#base ?? this.#kind.blank);
  }

  #keep() {
    const { edits } = this;
    const isEdited = Object.keys(edits).length > 0;
    if (isEdited) keepDraft(this.#key, { base: this.#base, edits });
    else dropDraft(this.#key);
    this.#showUnsaved(isEdited);
  }

  #showUnsaved(isEdited) {
    fill(this.#unsaved, isEdited && [tag('unsaved', 'warn'), this.notice.button('Discard', () => this.#discard(), 'Discard your edits?')]);
  }

  #discard() {
    dropDraft(this.#key);
    go(addressOf(this.#kind.screen, this.#stored ? this.#name : ''));
  }

  async #save() {
    const [kind, base, { values, edits }] = [this.#kind, this.#base, this];
    const wanted = kind.changed(base ?? kind.blank, edits, values);
    let news;
    try {
      news = await kind.put({ ...wanted, ...(base ? { expected: base } : { createOnly: true }) }, base);
    } catch (error) {
      if (!error.isInDoubt && error.detail?.reason !== 'CHANGED') throw error;
      const now = await kind.read(wanted.name).catch(() => undefined);
      if (!now || Object.keys(differing(kind.valuesOf(now), kind.valuesOf(wanted))).length > 0) {
        return error.isInDoubt || now === undefined ? doubt(error) : this.#conflict(wanted.name, now);
      }
      news = { text: `“${wanted.name}” is stored as you have it here.` };
    }
    return this.#saved(wanted, values, news);
  }

  /** What was typed while the save was under way stays a draft, on top of what has been saved. */
  async #saved(wanted, values, news) {
    const isShown = this.#form.isConnected;
    const stored = await this.#kind.read(wanted.name).catch(() => null);
    const later = differing(values, this.values);
    dropDraft(this.#key);
    if (Object.keys(later).length > 0) keepDraft(draftKey(this.#kind.screen, wanted.name), { base: stored ?? wanted, edits: later });
    if (isShown && this.#form.isConnected) go(addressOf(this.#kind.screen, wanted.name), news);
    return news;
  }

  #conflict(name, now) {
    const { noun, screen, valuesOf, blank } = this.#kind;
    if (this.#name === '') {
      return { tone: 'bad', text: `Not saved: there is a ${noun} “${name}” already. Choose another name, or open that one to change it.` };
    }
    const edits = now ? this.edits : differing(valuesOf(blank), this.values);
    const goOn = () => {
      keepDraft(this.#key, { base: now, edits });
      go(addressOf(screen, name), { text: 'Nothing is saved yet. Check the form, and save it.' });
    };
    const theirs = now ? differing(this.#valuesOfBase(), valuesOf(now)) : {};
    return {
      tone: 'bad',
      text: [
        h('p', {}, `Not saved: “${name}” has been ${now ? 'changed' : 'deleted'} since you opened it. Your edits are kept.`),
        Object.entries(theirs).map(([field, value]) => h('pre', {}, `Its ${field} is now: ${typeof value === 'string' ? value : JSON.stringify(value)}`)),
        this.notice.button(now ? 'Put my edits on top of that' : 'Start a new one from my edits', goOn),
      ],
    };
  }

  async #remove() {
    await this.#kind.remove(this.#name);
    dropDraft(this.#key);
    go(addressOf(this.#kind.screen), { text: `Deleted “${this.#name}”.` });
  }
}

function doubt(error) {
  return { tone: 'warn', text: `It is not known whether this was saved. ${error.message} Your edits are kept, and saving again is safe.` };
}
