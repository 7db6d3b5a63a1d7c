// The one way in which a named definition is edited and saved. A save changes only the fields that
// were edited, and only if the definition is still as it was read. Edits are kept until then.

import { addressOf, currentAddress, go, takeNews } from '../core/address.js';
import { draftKeys, draftOf, dropDraft, keepDraft } from '../core/drafts.js';
import { fill, h } from '../core/dom.js';
import { beforeChange } from '../core/log.js';
import { Notice } from './notice.js';
import { bar, submit, tag } from './widgets.js';

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const differing = (from, to) => Object.fromEntries(Object.entries(to).filter(([name, value]) => !same(value, from[name])));

const draftKey = (screen, name) => `${screen}/${name}`;

export const hasDraft = (screen, name) => draftOf(draftKey(screen, name)) !== null;

/** The stored names, and after them those that have been deleted and still have edits here. */
export function namesWithDrafts(screen, stored) {
  const edited = draftKeys().filter((key) => key.startsWith(draftKey(screen, ''))).map((key) => key.slice(draftKey(screen, '').length));
  return [...new Set([...stored, ...edited.filter(Boolean)])];
}

/** Makes the same edits to other values. Of a list, what was added is added and what was taken out is taken out. */
function rebased(edits, from, onto) {
  return Object.fromEntries(Object.entries(edits).map(([name, mine]) => [name, !Array.isArray(mine) ? mine : [
    ...onto[name].filter((item) => mine.includes(item) || !from[name].includes(item)),
    ...mine.filter((item) => !from[name].includes(item) && !onto[name].includes(item)),
  ]]));
}

const shown = (values, verb) => Object.entries(values).map(([field, value]) =>
  h('pre', {}, `Its ${field} ${verb}: ${typeof value === 'string' ? value : JSON.stringify(value)}`));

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

  /** Someone else's values that the edits would replace. They stay in view until the save. */
  #overruled;

  /** `stored` is null for a new one, and for one that has been deleted since it was edited. */
  constructor(kind, name, stored, ...moreButtons) {
    [this.#kind, this.#name, this.#stored, this.#key] = [kind, name, stored, draftKey(kind.screen, name)];
    const draft = draftOf(this.#key);
    this.#base = draft ? draft.base : stored;
    this.#overruled = draft?.overruled ?? {};
    const values = { ...this.#valuesOfBase(), ...draft?.edits };
    this.#form = this.notice.form(() => this.#save(), kind.controls(values, name === ''), this.notice.element,
      Object.keys(this.#overruled).length > 0 && h('div', { class: 'notice warn' },
        h('p', {}, 'Saving replaces what someone else has put. Take over what you need of it.'), shown(this.#overruled, 'is stored as')),
      bar(submit('Save'), moreButtons, this.#unsaved, h('span', { class: 'grow' }),
        stored && this.notice.button('Delete', () => this.#remove(), `Delete ${kind.noun} “${name}”?`)));
    this.#form.addEventListener('input', () => this.#keep());
    this.#showUnsaved(draft !== null);
    const news = takeNews();
    this.notice.show(name !== '' && !this.#isBase(stored) ? this.#conflict(name, stored) : news);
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

  #isBase(definition) {
    return definition && this.#base ? same(this.#kind.valuesOf(definition), this.#valuesOfBase()) : definition === this.#base;
  }

  #keep() {
    const { edits } = this;
    const isEdited = Object.keys(edits).length > 0;
    if (isEdited) keepDraft(this.#key, { base: this.#base, edits, overruled: this.#overruled });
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
    const stored = await this.#kind.read(wanted.name).catch(() => null);
    const draft = draftOf(this.#key);
    const later = draft ? differing(values, { ...this.#kind.valuesOf(draft.base ?? this.#kind.blank), ...draft.edits }) : {};
    dropDraft(this.#key);
    if (Object.keys(later).length > 0) keepDraft(draftKey(this.#kind.screen, wanted.name), { base: stored ?? wanted, edits: later });
    return this.#goOn(wanted.name, news);
  }

  /** Shows the definition afresh, unless the user is elsewhere by now. Then it returns the news. */
  #goOn(name, news) {
    const here = currentAddress();
    if (here.screen !== this.#kind.screen || here.name !== this.#name) return news;
    go(addressOf(this.#kind.screen, name), news);
    return null;
  }

  #conflict(name, now) {
    const { noun, screen, valuesOf, blank } = this.#kind;
    if (this.#name === '') {
      return { tone: 'bad', text: `Not saved: there is a ${noun} “${name}” already. Choose another name, or open that one to change it.` };
    }
    const theirs = now ? differing(this.#valuesOfBase(), valuesOf(now)) : {};
    const takeOver = () => {
      const edits = now ? rebased(this.edits, this.#valuesOfBase(), valuesOf(now)) : differing(valuesOf(blank), this.values);
      const overruled = Object.fromEntries(Object.entries(theirs).filter(([field, value]) => field in edits && !Array.isArray(value)));
      keepDraft(this.#key, { base: now, edits, overruled });
      go(addressOf(screen, name), { text: 'Nothing is saved yet. Check the form, and save it.' });
    };
    const summary = `“${name}” has been ${now ? 'changed' : 'deleted'} since you opened it, so nothing was stored. Your edits are kept.`;
    return {
      tone: 'bad',
      summary,
      text: [h('p', {}, summary), shown(theirs, 'is now'), this.notice.button(now ? 'Put my edits on top of that' : 'Start a new one from my edits', takeOver)],
    };
  }

  async #remove() {
    const now = await beforeChange(this.#kind.read(this.#name));
    if (!this.#isBase(now)) return this.#conflict(this.#name, now);
    await this.#kind.remove(this.#name);
    dropDraft(this.#key);
    return this.#goOn('', { text: `Deleted “${this.#name}”.` });
  }
}

function doubt(error) {
  return { tone: 'warn', text: `It is not known whether this was saved. ${error.message} Your edits are kept, and saving again is safe.` };
}
