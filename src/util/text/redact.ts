import { unique } from '../collections.js';
import type { Environment } from '../environment.js';

const MARK = '[redacted]';

/** Where a pattern has a group, only the group is secret. None assumes a greatest length for a token. */
const SECRET_SHAPES = [
  // Installation tokens are `ghs_<app>_<JWT>`, with dots.
  /(?:gh[pousr]_|github_pat_)[\w-][\w.-]{14,}[\w-]/dg,
  /(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/dg,
  /\b(?:npm_[A-Za-z\d]{30,}|xox[a-z]-[\w-]{10,}|sk-[\w-]{32,}|glpat-[\w-]{20,}|A[KS]IA[A-Z\d]{16}\b)/dg,
  /\b(?:[rs]k_live_[A-Za-z\d]{16,}|AIza[\w-]{35,}|hf_[A-Za-z\d]{30,}|pypi-[\w-]{50,})/dg,
  /hooks\.slack\.com\/services\/T\w{1,20}\/B\w{1,20}\/(\w{20,})/dg,
  /authorization["']?[ \t]{0,8}[:=][ \t]{0,8}["']?(?:bearer|basic|token)[ \t]+([^\s"']+)/dgi,
  /\bbearer[ \t]+([\w.~+/=-]{16,})/dgi,
  /:\/\/[^\s/:]*:([^\s/"]+)@/dg,
  /-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----[\s\S]*?(?:-----END [A-Z\d ]{0,40}-----|$)/dg,
];

const SECRET_NAME =
  /TOKEN|SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|API_?KEY|CONNECTION_?STRING|WEBHOOK|DATABASE_URL|_PWD$|(?:^|_)(?:KEY|PAT|PASS|AUTH|DSN)(?:_\d+)?$/i;
const NAMES_A_PLACE = /_(?:PATH|FILE|DIR)$/i;
/** Shorter values are settings such as `true`, and would be found all over ordinary text. */
const SHORTEST_SECRET = 6;

/** The values of secret-looking variables, also as JSON and URLs spell them. */
export function secretsOf(env: Environment): string[] {
  const spellings = Object.entries(env).flatMap(([name, written = '']) => {
    const value = written.trim();
    if (!SECRET_NAME.test(name) || NAMES_A_PLACE.test(name) || value.length < SHORTEST_SECRET) return [];
    // The round trip replaces lone surrogates, on which `encodeURIComponent` throws.
    return [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(Buffer.from(value).toString())];
  });
  return unique(spellings);
}

export function secretSpans(text: string, secrets: readonly string[]): [number, number][] {
  const spans: [number, number][] = [];
  for (const shape of SECRET_SHAPES) {
    for (const { indices } of text.matchAll(shape)) {
      const span = indices?.at(-1);
      if (span) spans.push(span);
    }
  }
  for (const secret of secrets.filter(Boolean)) {
    for (let at = text.indexOf(secret); at >= 0; at = text.indexOf(secret, at + 1))
      spans.push([at, at + secret.length]);
  }
  return spans.sort(([a], [b]) => a - b);
}

/** `text.slice(from, to)` without secrets. They are sought in the whole text, so a cut leaves no half of one. */
export function redact(text: string, secrets: readonly string[] = [], from = 0, to = text.length): string {
  let kept = '';
  let position = from;
  for (const [start, end] of secretSpans(text, secrets)) {
    if (end <= position || start >= to) continue;
    if (start > position || kept === '') kept += text.slice(position, start) + MARK;
    position = end;
  }
  return kept + text.slice(position, to);
}
