import { stripVTControlCharacters } from 'node:util';
import { redact } from '../../util/text/redact.js';

/** Of each end of each stream. With every character escaped as six bytes, a result is still under 400 kB. */
export const KEPT_CHARACTERS = 16_000;
/** Also held beyond each cut, to recognise a secret that lies across it. */
const MARGIN = 64_000;
const HELD = KEPT_CHARACTERS + MARGIN;
const ESCAPE = '\u001b';

/** A program's output in bounded memory: its start and its end, without colours or secrets. */
export class CappedOutput {
  private head = '';
  private tail = '';
  private length = 0;
  private unfinishedColour = '';

  constructor(private readonly secrets: readonly string[]) {}

  add(chunk: string): void {
    const raw = this.unfinishedColour + chunk;
    const escape = raw.lastIndexOf(ESCAPE);
    const cut = escape >= 0 && /^(?:\[[\d;]{0,40})?$/.test(raw.slice(escape + 1)) ? escape : raw.length;
    this.unfinishedColour = raw.slice(cut);
    // A colour inside a token, as `grep --color` puts there, would hide it.
    const text = stripVTControlCharacters(raw.slice(0, cut));
    this.length += text.length;
    this.head += text.slice(0, HELD - this.head.length);
    this.tail = (this.tail + text).slice(-HELD);
  }

  text(): string {
    const leftOut = this.length - 2 * KEPT_CHARACTERS;
    if (leftOut <= 0) return redact(this.head, this.secrets);
    const start = redact(this.head, this.secrets, 0, KEPT_CHARACTERS);
    const end = redact(this.tail, this.secrets, this.tail.length - KEPT_CHARACTERS);
    // A cut may have halved a surrogate pair.
    return `${start}\n[characters left out: ${leftOut}]\n${end}`.replace(/\p{Surrogate}/gu, '\uFFFD');
  }
}
