import { issuesInBranch, issuesOfPull } from '../../analysis/lanes/change-team.js';
import { isRoutine } from '../../analysis/lanes/lanes.js';
import { isIdle } from '../../platform/forge/idle.js';
import type { Issue } from '../../platform/forge/model.js';
import { numbered } from '../../platform/forge/numbers.js';
import type { Team } from '../../platform/squad/team.js';
import { bullets, code, paragraphs } from '../../util/text/markdown.js';
import { listOf } from '../../util/text/words.js';
import type { Capability, Notice } from '../shared/advice.js';
import type { OpenPull } from '../shared/snapshot.js';
import { pullWithTeam } from '../shared/wording.js';
import { namedPaths, readFileIndex } from './evidence.js';
import { isRecent } from './team-history.js';
import { readTriage } from './triage.js';

const TOPIC = 'busy-files';
const MOST_PULLS = 10;
const MOST_FILES = 8;

interface BusyPull {
  pull: OpenPull;
  files: string[];
}

/** Where either side has no team, nobody can say that it is another's. */
function busyPulls(files: readonly string[], teams: readonly Team[], pulls: readonly OpenPull[]): BusyPull[] {
  if (teams.length === 0 || files.length === 0) return [];
  const named = new Set(files);
  return pulls
    .filter((pull) => pull.teams.length > 0 && !pull.teams.some(({ name }) => teams.some((own) => own.name === name)))
    .flatMap((pull) => {
      const touched = pull.change && !pull.change.landed ? pull.change.files.filter((file) => named.has(file)) : [];
      return touched.length > 0 ? [{ pull, files: touched }] : [];
    })
    .sort((a, b) => a.pull.number - b.pull.number);
}

function busyNotice(item: Issue, busy: readonly BusyPull[], opens: boolean): Notice {
  const [first] = busy;
  if (!first) {
    const markdown = "**The files are free again:** no other team's open pull request changes those named here.";
    return { item, topic: TOPIC, opens: false, markdown };
  }
  const rows = busy.map(({ pull, files }) => `${pullWithTeam(pull)} changes ${listOf(files.map(code), MOST_FILES)}`);
  const markdown = paragraphs(
    '**Another team is changing files that this issue names:**',
    bullets(rows, MOST_PULLS),
    `Before you start, agree with that team who changes what: \`squad-tower who PATH\` shows their lines. To wait for them instead, add \`Depends on ${numbered(first.pull.number)}\` to this issue's description. This notice ends when ${busy.length > 1 ? 'those pull requests are' : 'that pull request is'} merged or closed.`,
  );
  return { item, topic: TOPIC, opens, markdown };
}

export const busyFiles: Capability = {
  name: 'busy files',
  phase: 'upkeep',
  async advise(snapshot, sources) {
    const { pulls, branches, now } = snapshot;
    const issues = snapshot.issues.filter((issue) => !isIdle(issue, now));
    if (issues.length === 0 || snapshot.settings.teams.length === 0) return {};
    const { dependencies } = snapshot;
    const [index, triage] = await Promise.all([readFileIndex(snapshot, sources), readTriage(snapshot, sources)]);
    const started = new Set([
      ...branches.flatMap(({ name }) => issuesInBranch(name)),
      ...pulls.flatMap(issuesOfPull),
      ...issues.filter(({ assignees }) => assignees.length > 0).map(({ number }) => number),
    ]);
    const notices = issues.flatMap((issue) => {
      const triaged = triage.get(issue.number);
      const files = namedPaths(`${issue.title}\n\n${issue.body}`, index)
        .filter(({ path, kind }) => kind === 'file' && !isRoutine(path))
        .map(({ path }) => path);
      // An edit that takes the last file name out is recent activity, so quiet issues without any need not be read.
      if (!triaged?.vouched || (files.length === 0 && !isRecent(issue, now))) return [];
      const others = pulls.filter((pull) => !issuesOfPull(pull).includes(issue.number));
      // An issue that waits cannot start yet, and one whose team is in doubt may turn out to be that other team's.
      const isAboutToStart = !started.has(issue.number) && !dependencies.get(issue.number)?.waiting && !triaged.doubt;
      return [busyNotice(issue, busyPulls(files, triaged.teams, others), isAboutToStart)];
    });
    return { notices };
  },
};
