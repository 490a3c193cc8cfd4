import { posix } from 'node:path';
import type { CheckerError } from '../checker.js';

const FLYWAY = /^V(\d+(?:[._]\d+)*)__(.*)/;
const NUMBERED = /^v?(\d+(?:\.\d+)*)[._-](.*)/i;
/** Starts with a year, is a date with a short year, or counts seconds. */
const TIME = /^(?:20[1-9]\d(?:\d{2,}|$)|[12]\d[01]\d[0-3]\d|1\d{9})/;
const NOT_A_STEP = /[./](?:down|undo|rollback|test|spec)\.|_test\.\w+$/i;
const DIRECTION = /(?:^|[._-])(?:up|down|do|undo|rollback|revert|upgrade|downgrade)(?=[._-]|$)/gi;

/** One error for each pair of migrations in a folder that have one number. */
export function repeatedNumbers(
  folder: string,
  paths: readonly string[],
  changed: ReadonlySet<string>,
): CheckerError[] {
  const byNumber = new Map<string, Map<string, string>>();
  for (const path of paths) {
    const file = posix.relative(folder, path);
    const flyway = FLYWAY.exec(file);
    const [, digits, rest = ''] = flyway ?? NUMBERED.exec(file) ?? [];
    if (!digits || NOT_A_STEP.test(file)) continue;
    // Flyway and Rails refuse a repeated version of any kind. Other tools let two migrations share a date.
    if (TIME.test(digits) && !flyway && !/^\d{14}_.*\.rb$/.test(file)) continue;
    const number = digits
      .split(/[._]/)
      .map((part) => BigInt(part))
      .join('.')
      .replace(/(?:\.0)+$/, '');
    // The two directions, and one file for each kind of database, are one migration.
    const [name = ''] = rest
      .replace(DIRECTION, '')
      .replace(/^[._-]/, '')
      .split(/[./]/);
    const named = byNumber.get(number) ?? new Map<string, string>();
    if (!named.has(name)) byNumber.set(number, named.set(name, path));
  }
  const groups = [...byNumber].map(([number, named]) => ({ number, files: [...named.values()] }));
  const settled = groups.map(({ files }) => files.filter((path) => !changed.has(path)).length).filter(Boolean);
  // Where numbers are shared as a habit, they are stages and not a sequence.
  if (settled.filter((count) => count > 1).length > Math.max(1, settled.length / 4)) return [];
  return groups.flatMap(({ number, files }) =>
    files.flatMap((path, index) =>
      files.slice(0, index).map((other) => ({
        path,
        line: null,
        message: `Migration number ${number} is also taken by \`${posix.relative(folder, other)}\`. Renumber one of them.`,
      })),
    ),
  );
}
