import { findAgent } from '../../cross-squad/agents/find.js';
import { type ListedSquad, surveySquads } from '../../cross-squad/transports/survey.js';
import { requireModernGit } from '../../platform/git/version.js';
import type { Home } from '../../util/environment.js';
import { messageOf } from '../../util/errors.js';
import { describeProblem } from '../../util/problem.js';
import { withScratchFolder } from '../../util/scratch.js';
import { listOf } from '../../util/text/words.js';
import { type Finding, failed, notChecked, ok, warning } from './result.js';

export async function checkGit(): Promise<Finding[]> {
  try {
    return [ok(await requireModernGit())];
  } catch (error) {
    return [failed(messageOf(error), 'Get git from https://git-scm.com/downloads and put it first on PATH.')];
  }
}

export async function checkAgent({ env, cwd }: Home): Promise<Finding[]> {
  const agent = await findAgent(env, cwd);
  if (agent.kind === 'custom') return [ok(`SQUAD_TOWER_AGENT names ${agent.command}`)];
  if (agent.kind !== 'none') {
    return [ok(`found at ${agent.command}`), notChecked('whether it is signed in: only a prompt would show that')];
  }
  if (env['SQUAD_TOWER_AGENT'])
    return [failed(agent.reason, 'Correct SQUAD_TOWER_AGENT, or unset it to use Copilot CLI.')];
  return [
    warning(
      'Copilot CLI is not on PATH; only commands that run an agent need it',
      'Run `npm install -g @github/copilot`, or set SQUAD_TOWER_AGENT.',
    ),
  ];
}

function judgeSquad({ name, transports }: ListedSquad): Finding {
  const open = transports.filter((transport) => transport.open).map(({ via }) => via);
  if (open.length > 0) return ok(`${name} can be reached by ${listOf(open)}`);
  const reason = transports.find(({ via }) => via === 'read')?.reason;
  return failed(
    `${name} cannot be reached${reason ? `: ${reason}` : ''}`,
    'Correct its location or remove it. `squad-tower squads` shows where it is listed and why each way is closed.',
  );
}

export async function checkSquads(home: Home): Promise<Finding[]> {
  // Reaching a remote squad fetches it, and the doctor leaves nothing behind.
  const { squads, problems } = await withScratchFolder((cacheFolder) => surveySquads({ ...home, cacheFolder }));
  const findings = [
    ...problems.map((problem) =>
      (problem.severity === 'error' ? failed : warning)(describeProblem(problem), `Correct ${problem.file}.`),
    ),
    ...squads.map(judgeSquad),
  ];
  return findings.length > 0
    ? findings
    : [notChecked('none are registered here; `squad-tower squads add` registers one')];
}
