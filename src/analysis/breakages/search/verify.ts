import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import pTimeout from 'p-timeout';
import type { Environment } from '../../../util/environment.js';
import { HAS_PROCESS_GROUPS, startGroup } from '../../../util/process-group.js';
import { withScratchFolder } from '../../../util/scratch.js';
import { redact, secretsOf } from '../../../util/text/redact.js';
import type { Workspace } from '../../forecast/workspace.js';
import { type CheckingOptions, type Seen, Unfinished } from './types.js';

const USUAL_SECONDS = 1800;
const OUTPUT_KEPT = 20_000;
const OUTPUT_SHOWN = 300;
/** Our own settings, and those that would point git at the user's repository or hand it credentials. */
const OURS =
  /^(SQUAD_TOWER_|INPUT_|GIT_|GH_|GITHUB_TOKEN$|WEBHOOK_SECRET$|AZURE_DEVOPS_EXT_PAT$|SYSTEM_ACCESSTOKEN$|PRIVATE_KEY)/i;

function withoutSecrets(env: Environment): Environment {
  const isSecret = (name: string): boolean => OURS.test(name) || secretsOf({ [name]: env[name] }).length > 0;
  return Object.fromEntries(Object.entries(env).filter(([name]) => !isSecret(name)));
}

/** Runs the user's command in a new worktree of this tree or commit. A failure is its one error. */
export function runCommand(
  workspace: Workspace,
  tree: string,
  { command, env, seconds = USUAL_SECONDS }: NonNullable<CheckingOptions['verify']>,
  signal?: AbortSignal,
): Promise<Seen[]> {
  return withScratchFolder(async (scratch) => {
    const { git } = workspace;
    const folder = join(scratch, 'tree');
    const commit = workspace.commit(await git.text(['rev-parse', `${tree}^{tree}`]));
    const checkout = await git.run(['worktree', 'add', '--quiet', '--detach', folder, commit], { okCodes: [0, 128] });
    if (checkout.exitCode !== 0) throw new Unfinished('git could not check the files out');
    const [shell, flag] = HAS_PROCESS_GROUPS ? ['/bin/sh', '-c'] : ['powershell.exe', '-Command'];
    const { child, end } = startGroup(shell, [flag, command], folder, withoutSecrets(env));
    child.stdin.end();
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk: Buffer) => (output = (output + chunk.toString()).slice(-OUTPUT_KEPT)));
    }
    // Not the end of its output, which a server that it left behind would hold open.
    const exit = new Promise<string | number>((resolve, reject) => {
      child.once('exit', (code, stopped) => resolve(code ?? String(stopped))).once('error', reject);
    });
    const waiting = pTimeout(exit, { milliseconds: seconds * 1000, message: false, signal });
    const code = await waiting.finally(() => end(1000));
    if (code === undefined) throw new Unfinished(`it took longer than ${seconds} s`, 'cap');
    if (code === 0) return [];
    const said = redact(stripVTControlCharacters(output), secretsOf(env)).replaceAll(`${folder}/`, '');
    const words = said.replace(/\s+/g, ' ').trim();
    const last = words.length > OUTPUT_SHOWN ? `…${words.slice(-OUTPUT_SHOWN)}` : words;
    const message = `the command ended with ${typeof code === 'number' ? `exit code ${code}` : code}${last && `: ${last}`}`;
    return [{ path: null, line: null, message, what: 'failed', where: '' }];
  });
}
