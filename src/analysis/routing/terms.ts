import { unique } from '../../util/collections.js';
import { withoutUnspaced, withSpaces } from '../../util/text/unspaced.js';
import { normalized } from '../../util/text/words.js';
import { scopeTest } from '../lanes/scope.js';

/** Words that any request may hold, whatever it is about. */
const STOP_WORDS = new Set(
  `a about add after all also an and any anything are as at be been before but by can change changes could do does e.g
  else etc everything fix fixes for from get has have help how i i.e if in into is issue issues it its make may me more
  my need needs new next no not of on or other our out please request requests s should so some squad t than that the
  their them then there these they thing things this to up update updates us use using want was we were what when where
  which who why will with work would you your`.split(/\s+/),
);

/** The particles and endings of Japanese, Chinese and Korean. */
const PARTICLE = /^(?:\p{sc=Hiragana}{1,3}|[的了是在和与不有及或]|에서|으로|[이가은는을를의에와과])$/u;

/** Keeps `c++`, `c#` and `node.js` whole. */
const WORD = /[\p{L}\p{M}\p{N}_]+(?:\.[\p{L}\p{N}_]+)*(?:\+\+|#(?!\d))?/gu;

/** Brackets count where web frameworks put them: `app/(shop)/[id]/page.tsx`. */
const PATH = /(?:[\p{L}\p{N}_@.*/-]|(?<=\/)(?:\[{1,2}[\w.=-]{1,50}\]{1,2}|\([\w.-]{1,50}\))){1,500}/gu;

/** picomatch throws on a huge pattern, and one odd row must not stop routing. */
const LONGEST_PATH = 500;

export interface Word {
  written: string;
  /** Equal for a word and its plural. */
  key: string;
}

/** Every word and number, in lower case. */
export function tokensOf(text: string): string[] {
  return withSpaces(normalized(text, 'NFKC')).toLowerCase().match(WORD) ?? [];
}

/** The words that carry weight, in order. */
export function wordsOf(text: string): Word[] {
  return tokensOf(text)
    .filter((word) => !STOP_WORDS.has(word) && !PARTICLE.test(word) && /\p{L}/u.test(word))
    .map((written) => ({ written, key: stemOf(written) }));
}

/** Not always a word: "caches" and "branches" cannot be told apart, so both "cache" and "caches" give "cach". */
function stemOf(word: string): string {
  // Shorter ones are mostly initials, as "iOS" and "DNS" are.
  const single = word.length < 4 ? word : word.replace(/(?<!s)s$/, '');
  return single
    .replace(/(?<=[cs]h|ss|us|[ix])e$/, '')
    .replace(/y$/, 'i')
    .replace(/us$/, 'u');
}

/** Runs of characters that could be a path, in lower case. A link to a file on GitHub gives the file's path. */
export function pathsIn(text: string): string[] {
  const slashed = text.toLowerCase().replaceAll('\\', '/');
  const runs = unique([slashed, withoutUnspaced(slashed)]).flatMap((it) => it.match(PATH) ?? []);
  return unique(
    runs.map((run) =>
      run.replace(/^\/\/[^/]+\/[^/]+\/[^/]+\/(?:blob|tree)\/[^/]+|(?<!\.)\.+$/g, '').replace(/^\.?\//, ''),
    ),
  );
}

/** Tells `src/api/`, `*.css` and `apps/web/main.ts` from "CI/CD" and "Node.js". */
export function looksLikePath(text: string): boolean {
  return !/\s/.test(text) && (/\*|\/$|\/.*[./]/.test(text) || /^[a-z.][a-z\d._-]*\/[a-z[(]/.test(text));
}

/** Whether `pattern`, a folder, file or glob, covers one of `paths`. Only whole segments match. */
export function coversAny(pattern: string, paths: readonly string[]): boolean {
  if (paths.length === 0 || pattern.length > LONGEST_PATH) return false;
  const whole = pattern.toLowerCase().replace(/^\.?\//, '');
  if (/[*{]/.test(whole)) {
    const glob = whole.replace(/\/$/, '');
    const matches = scopeTest([glob.includes('/') ? glob : `**/${glob}`]);
    return paths.some((path) => /[./]/.test(path) && matches(path));
  }
  const base = whole.replace(/\/$/, '');
  // Alone, "docs" is a word and not the folder docs/.
  const standsAlone = /[./]/.test(base);
  const isFileName = standsAlone && !whole.includes('/');
  return paths.some(
    (path) =>
      path.startsWith(`${base}/`) || (standsAlone && path === base) || (isFileName && path.endsWith(`/${base}`)),
  );
}
