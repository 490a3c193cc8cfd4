import { errorsIn, type Problem } from '../../util/problem.js';
import { loadSettings, SETTINGS_FILES } from '../../platform/config/settings.js';
import type { Git } from '../../platform/git/git.js';
import { commitFiles, listFiles } from '../../platform/git/objects.js';
import { scopeProblems } from '../../analysis/lanes/scope.js';
import type { Finding } from '../shared/advice.js';
import type { OpenPull, Snapshot } from '../shared/snapshot.js';
import { bullets, code, paragraphs, plain } from '../../util/text/markdown.js';

function problemList(problems: readonly Problem[]): string {
  return bullets(
    problems.map(({ file, line, message }) => `${code(line ? `${file}:${line}` : file)}: ${plain(message)}`),
  );
}

/** What is wrong in the settings files that the pull request changes. `undefined` when it changes none. */
export async function readProposedProblems(git: Git, pull: OpenPull): Promise<Problem[] | undefined> {
  const changed = SETTINGS_FILES.filter((file) => pull.change?.files.includes(file));
  if (changed.length === 0) return undefined;
  const proposed = await loadSettings(commitFiles(git, pull.head.sha));
  const problems = [
    ...proposed.problems,
    ...scopeProblems(proposed, await listFiles(git, pull.head.sha), { trusted: !pull.fromFork }),
  ];
  return problems.filter(({ file }) => changed.includes(file));
}

export function proposedSettingsFinding(
  pull: OpenPull,
  problems: readonly Problem[],
  { repository }: Snapshot,
): Finding {
  const broken = errorsIn(problems).length > 0;
  const headline = broken ? 'It breaks the configuration' : 'Its configuration is valid';
  return {
    pull: pull.number,
    level: broken ? 'fail' : 'info',
    headline,
    markdown: paragraphs(
      `### ${headline}`,
      problemList(problems),
      broken && 'Run `squad-tower validate` to try a repair.',
      `Until it merges, the rules in force are those on ${code(repository.defaultBranch)}.`,
    ),
    annotations: problems.map(({ file, line = 1, severity, message }) => ({
      path: file,
      line,
      level: severity === 'error' ? 'failure' : 'warning',
      message,
    })),
  };
}

export function brokenSettingsFinding(pull: OpenPull, { settings, repository }: Snapshot): Finding {
  return {
    pull: pull.number,
    level: 'fail',
    headline: 'The configuration is broken',
    markdown: paragraphs(
      `### The configuration on ${code(repository.defaultBranch)} is broken`,
      problemList(errorsIn(settings.problems)),
      'Lanes cannot be judged until a pull request repairs it.',
    ),
  };
}
