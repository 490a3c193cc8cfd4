import { type Publication, publishSkill } from '../../../cross-squad/skills/publish.js';
import { type SkillSearch, searchSkills } from '../../../cross-squad/skills/search.js';
import { type SkillUpdate, type UpdateOptions, updateSkills } from '../../../cross-squad/skills/update.js';
import { UsageError } from '../../../util/errors.js';
import { describeProblem } from '../../../util/problem.js';
import { wrap } from '../../../util/text/columns.js';
import type { Screen } from '../../../util/text/screen.js';
import { printable, printableLines } from '../../../util/text/terminal.js';
import { count, listOf, shorten } from '../../../util/text/words.js';
import type { CliContext } from '../shared/context.js';
import { homeOf } from '../shared/home.js';
import { startProgress } from '../shared/progress.js';
import { leaveSilentRemotes } from '../shared/stopping.js';
import { sections } from '../shared/team-output.js';

const MOST_SHOWN = 10;

function renderSearch({ skills, plugins, searched, unread }: SkillSearch, { colors, columns }: Screen): string {
  if (searched.length === 0 && unread.length > 0) return 'No squad or catalogue could be read.';
  if (searched.length === 0)
    return 'No squads or catalogues are known. Run `squad-tower squads add`, or list catalogues under skills.catalogues.';
  const entry = (title: string, place: string, description: string | null): string[] => [
    `${colors.bold(printable(title))}  ${colors.dim(printable(place))}`,
    ...(description ? wrap(printable(shorten(description, 300)), columns, '  ') : []),
  ];
  const where = `in ${printable(listOf(searched, 5))}`;
  const more = Math.max(skills.length, plugins.length) > MOST_SHOWN ? ' These are the best, and --json has all.' : '';
  return sections(
    skills.slice(0, MOST_SHOWN).flatMap((each) => entry(`${each.squad} ${each.name}`, each.path, each.description)),
    skills.length > 0
      ? [
          `Found ${count(skills.length, 'skill')} ${where}.${more}`,
          'Copy one with `squad-tower skills add SQUAD NAME`.',
        ]
      : [`No skill matches ${where}.`],
    plugins.length > 0
      ? ['Plugins in other repositories match. `squad-tower skills list ADDRESS` shows their skills:']
      : [],
    plugins.slice(0, MOST_SHOWN).flatMap((each) => entry(each.name, each.repository, each.description)),
  );
}

export async function runSearch(context: CliContext, words: string[]): Promise<void> {
  if (!words.join('').trim()) throw new UsageError('give words to look for, such as: skills search helm chart');
  const progress = startProgress(context.note, 'Looking for squads and catalogues');
  const searching = searchSkills(words.join(' '), homeOf(context), (step) => progress.step(step));
  const result = await searching.finally(() => progress.stop());
  context.warn(result.problems);
  for (const { squad, reason } of result.unread) context.note(`warning: ${squad} was not searched: ${reason}`);
  if (result.searched.length === 0 && result.unread.length > 0) context.fail();
  context.print(result, renderSearch);
  leaveSilentRemotes();
}

/** Characters of no width are spelt out, since an agent reads what they say and a person does not. */
function diffLines(diff: string | undefined, { colors }: Screen): string[] {
  if (!diff) return [];
  const shown = printableLines(diff).replace(/\p{Cf}/gu, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`);
  return shown.split('\n').map((line) => {
    if (line.startsWith('+')) return colors.green(line);
    return line.startsWith('-') ? colors.red(line) : line;
  });
}

function leftOutLine(paths: readonly string[] = [], why: string): string[] {
  return paths.length > 0 ? [printable(`Left out, as ${why}: ${listOf(paths, 10)}.`)] : [];
}

function renderUpdate(update: SkillUpdate, screen: Screen): string[] {
  const { name, status, source, from, to, diff, kept = [] } = update;
  const states = {
    current: `is up to date with ${source}`,
    outdated: `has changed in ${source}${to ? `, at ${to.slice(0, 12)}` : ''}`,
    updated: `was updated from ${source}`,
    failed: `was not compared or updated: ${update.reason}`,
  };
  const title = printable(`${name} ${states[status]}.`);
  if (diff === undefined) return [title];
  return [
    screen.colors.bold(title),
    ...(from ? [] : ['The version that you copied is not in its history, so only new files are taken.']),
    ...diffLines(diff, screen),
    ...(kept.length > 0
      ? [
          printable(
            `Kept as you have it: ${listOf(kept, Infinity)}. Bring over by hand what you want of the source's change:`,
          ),
        ]
      : []),
    ...diffLines(update.keptDiff, screen),
    ...leftOutLine(update.leftOut, 'links, submodules or unsafe names'),
  ];
}

async function report(
  context: CliContext,
  names: string[],
  options: UpdateOptions,
  advice: (changed: SkillUpdate[]) => string,
) {
  const skills = await updateSkills(names, options, homeOf(context));
  for (const warning of new Set(skills.flatMap(({ warnings = [] }) => warnings))) context.note(`warning: ${warning}`);
  if (skills.some(({ status }) => status === 'failed')) context.fail();
  const changed = skills.filter(({ status }) => status === 'outdated' || status === 'updated');
  context.print({ skills }, (_, screen) => {
    if (skills.length === 0) return 'No skill here was copied with `squad-tower skills add`.';
    return sections(
      skills.flatMap((skill) => renderUpdate(skill, screen)),
      changed.length > 0 ? [printable(advice(changed))] : [],
    );
  });
  return changed;
}

export async function runOutdated(
  context: CliContext,
  names: string[],
  { from, check }: { from?: string; check?: boolean },
): Promise<void> {
  const changed = await report(
    context,
    names,
    { from, step: 'check' },
    () => 'Read the changes with `squad-tower skills update`.',
  );
  if (check && changed.length > 0) context.fail();
}

export async function runUpdate(
  context: CliContext,
  names: string[],
  { from, to, apply }: { from?: string; to?: string; apply?: boolean },
): Promise<void> {
  await report(context, names, { from, to, step: apply ? 'apply' : 'show' }, ([first, second]) => {
    if (apply) return 'Commit each updated folder, with its record.';
    const exactly = first?.to && !second && names.length === 1 ? ` --to ${first.to.slice(0, 12)}` : '';
    return `Nothing was changed. Your agents will follow this, so read it; then run this again with --apply${exactly}.`;
  });
}

function renderPublication(result: Publication, screen: Screen): string {
  if (result.status === 'refused') return printable(`${result.name} was not offered. Correct the errors above.`);
  const { name, catalogue, path, branch, replaces, pullRequest } = result;
  const what = `${name} to ${catalogue} ${replaces ? 'in place of its' : 'as'} ${path}`;
  const states = {
    current: `${catalogue} has this version of ${name} already.`,
    ready: `Nothing was sent. With --apply, this offers ${what}.`,
    offered: `Offered ${what}: ${pullRequest ?? `ask its maintainers to merge the branch ${branch}`}`,
  };
  return sections(
    result.status === 'ready' ? diffLines(result.diff, screen) : [],
    leftOutLine(result.leftOut, 'ignored files, links or unsafe names'),
    [printable(states[result.status])],
  );
}

export async function runPublish(
  context: CliContext,
  name: string,
  options: { to?: string; apply?: boolean },
): Promise<void> {
  const result = await publishSkill(name, options, homeOf(context));
  for (const problem of result.problems) context.note(`${problem.severity}: ${describeProblem(problem)}`);
  if (result.status === 'refused') context.fail();
  else for (const warning of result.warnings) context.note(`warning: ${warning}`);
  context.print(result, renderPublication);
}
