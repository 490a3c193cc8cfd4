import { addTo, groupBy, unique } from '../../util/collections.js';
import { normalized } from '../../util/text/words.js';
import { withoutEmoji } from './outline.js';
import { leadOf, type Member, takesWork } from './roster.js';

/** These keep a search from growing with the roster. */
const MOST_CANDIDATES = 50;
const MOST_WORDS = 12;
const LONGEST_KEY = 500;

/** Finds the member that someone wrote down: by name or label, by role, or by whole words of either. */
export function memberFinder(members: readonly Member[]): (written: string) => Member | undefined {
  const keyed = members.map((member, at) => ({ member, at, name: keyOf(member.name), role: keyOf(member.role) }));
  const working = keyed.filter(({ member }) => takesWork(member));
  const byName = groupBy(keyed, ({ name }) => name);
  const bySlug = groupBy(keyed, ({ member }) => keyOf(member.slug));
  const byRole = groupBy(working, ({ role }) => role);
  const withInName = partFinder(working.map(({ member, name }) => [name, member]));
  const withInRole = partFinder(working.map(({ member, role }) => [role, member]));
  const lead = leadOf(members);
  const earliest = (groups: (typeof keyed | undefined)[]): Member | undefined =>
    groups.flatMap((group) => group?.[0] ?? []).sort((a, b) => a.at - b.at)[0]?.member;

  function find(key: string): Member | undefined {
    if (!key) return undefined;
    const named = earliest([byName.get(key), bySlug.get(key)]) ?? (key === 'lead' ? lead : undefined);
    const exact = named ?? byRole.get(key)?.[0]?.member;
    if (exact) return exact;
    const [first, second] = withInName(key);
    return first && !second ? first : withInRole(key)[0];
  }

  function namedAtStart(key: string): Member | undefined {
    if (!key.includes(' ')) return undefined;
    const words = key.split(' ', MOST_WORDS);
    return earliest(words.slice(1).map((_, last) => byName.get(words.slice(0, last + 1).join(' '))));
  }

  const known = new Map<string, Member | undefined>();
  return (written) => {
    if (!known.has(written)) {
      const key = keyOf(written.trim().replace(/^squad:|^the /i, ''));
      const withoutRemark = /[(:]|^\s*the /i.test(written) ? keyOf(written.replace(/\([^()]*\)/g, ' ')) : '';
      const found = find(key) ?? find(withoutRemark) ?? namedAtStart(key);
      known.set(written, found);
    }
    return known.get(written);
  };
}

function keyOf(text: string): string {
  return (
    normalized(withoutEmoji(text), 'NFKC')
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}]+/gu) ?? []
  ).join(' ');
}

/** Finds the members whose key holds some words in a row. */
function partFinder(keyed: readonly [string, Member][]): (part: string) => Member[] {
  const byWord = new Map<string, { whole: string; member: Member }[]>();
  for (const [key, member] of keyed) {
    const entry = { whole: ` ${key.slice(0, LONGEST_KEY)} `, member };
    for (const word of unique(entry.whole.trim().split(' '))) addTo(byWord, word, entry);
  }
  return (part) => {
    const [fewest = []] = part
      .split(' ')
      .map((word) => byWord.get(word) ?? [])
      .sort((a, b) => a.length - b.length);
    return fewest
      .slice(0, MOST_CANDIDATES)
      .filter(({ whole }) => whole.includes(` ${part} `))
      .map(({ member }) => member);
  };
}
