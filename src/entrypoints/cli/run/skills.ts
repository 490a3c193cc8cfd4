import { addSkill } from '../../../cross-squad/skills/add.js';
import { resolveSource } from '../../../cross-squad/skills/catalogues.js';
import { listSkills } from '../../../cross-squad/skills/list.js';
import { SKILL_FILE, SKILL_ROOTS } from '../../../features/subscriptions/skill-files.js';
import { wrap } from '../../../util/text/columns.js';
import { printable } from '../../../util/text/terminal.js';
import { count, listOf, shorten } from '../../../util/text/words.js';
import type { CliContext } from '../shared/context.js';
import { homeOf } from '../shared/home.js';

export async function runList(context: CliContext, target: string): Promise<void> {
  const home = homeOf(context);
  const squad = await resolveSource(target, home);
  context.print({ squad: squad.name, skills: await listSkills(squad, home) }, ({ skills }, { colors, columns }) => {
    if (skills.length === 0) {
      return `${printable(squad.name)} has no skills: no folder in ${listOf(SKILL_ROOTS, Infinity, 'or')} has a committed ${SKILL_FILE}.`;
    }
    const lines = skills.flatMap(({ name, path, description }) => [
      `${colors.bold(printable(name))}  ${colors.dim(printable(path))}`,
      ...(description ? wrap(printable(shorten(description, 300)), columns, '  ') : []),
    ]);
    return [...lines, '', 'Copy one with `squad-tower skills add SQUAD NAME`.'].join('\n');
  });
}

export async function runAdd(context: CliContext, target: string, name: string): Promise<void> {
  const home = homeOf(context);
  const added = await addSkill(await resolveSource(target, home), name, home);
  for (const warning of added.warnings) context.note(`warning: ${warning}`);
  context.print(added, ({ folder, files, leftOut, source, followed }) =>
    [
      `Copied ${count(files.length, 'file')} to ${folder}. Read the skill, then commit the whole folder.`,
      ...(leftOut.length > 0 ? [`Left out, as links, submodules or unsafe names: ${listOf(leftOut, 10)}.`] : []),
      followed
        ? `When ${source.repository} changes it, the App or the Action opens a pull request.`
        : `Its source is not on GitHub, so it cannot be followed by pull requests. For its changes, run \`squad-tower skills update ${added.name}${(source.url ?? source.squad) ? '' : ' --from PATH'}\`.`,
    ]
      .map(printable)
      .join('\n'),
  );
}
