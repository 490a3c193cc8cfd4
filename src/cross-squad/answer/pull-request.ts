import { executeOrThrow } from '../../engine/execute.js';
import { accessTo, forgeNamed, sourcesOf } from '../../engine/open-forge.js';
import { LAND_LABEL } from '../../features/land/hosted/request.js';
import { Git } from '../../platform/git/git.js';
import type { Home } from '../../util/environment.js';
import { messageOf, TowerError } from '../../util/errors.js';
import { code, GITHUB_TEXT_BYTES, paragraphs } from '../../util/text/markdown.js';
import { defuseLine, quote } from '../../util/text/quote.js';
import { redact, secretsOf } from '../../util/text/redact.js';
import { repositoryAt } from '../squads/address.js';
import type { SquadRequest } from '../types.js';

interface Proposal {
  request: SquadRequest;
  title: string;
  answer: string;
  branch: string;
  /** The git address that has the branch. */
  remote: string;
  land: boolean;
  note: (message: string) => void;
}

/** Returns the address of the branch's open pull request, which a follow-up finds again. */
export async function openPullRequest(proposal: Proposal, home: Home): Promise<string> {
  const { request, title, answer, branch, remote, land, note } = proposal;
  const name = repositoryAt(remote, home.env);
  if (!name) throw new TowerError("the squad's remote is not on GitHub");
  const { token, variables } = accessTo(name, home.env);
  if (!token) throw new TowerError(`set ${variables}`);
  const forge = await forgeNamed(home.env, name);
  const sources = sourcesOf({ forge, mirror: { git: new Git(home.cwd) } });
  const asked = `An agent did this for ${code(request.from)}${request.issue ? `, as asked in #${request.issue}` : ''}. Its report:`;
  const report = redact(answer, secretsOf(home.env));
  const body = paragraphs(asked, quote(report, GITHUB_TEXT_BYTES - Buffer.byteLength(asked) - 2));
  const base = (await forge.repository()).defaultBranch;
  await executeOrThrow(
    { kind: 'create-pull', head: branch, base, title: defuseLine(title), body, updates: [] },
    sources,
  );
  const pull = (await forge.fresh().changes.open()).find(({ head, fromFork }) => head.ref === branch && !fromFork);
  if (!pull) throw new TowerError('GitHub took it, but does not list it yet');
  if (land) {
    await executeOrThrow({ kind: 'add-label', number: pull.number, label: LAND_LABEL }, sources).catch(
      (error: unknown) => note(`landing was not asked for: ${messageOf(error)}`),
    );
  }
  return pull.url;
}
