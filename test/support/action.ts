import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runBuilt } from './built.js';
import { gitEnvironment } from './repository.js';
import { scratchFolder } from './scratch.js';

export interface ActionOptions {
  /** As under `with:`. */
  inputs?: Record<string, string>;
  event?: string;
  payload?: object;
  /** The workspace. */
  files?: Record<string, string | Uint8Array>;
  env?: Record<string, string | undefined>;
}

/** Both forms of a line in `GITHUB_OUTPUT`. */
function readOutputs(file: string): Record<string, string> {
  const entries = readFileSync(file, 'utf8').matchAll(/^([\w-]+)(?:=(.*)|<<(.+)\n([^]*?)\n\3)$/gm);
  return Object.fromEntries(Array.from(entries, ([, name, line, , block]) => [name, line ?? block]));
}

/** The files and variables that a runner gives a step. */
function runnerFor(hub: { url: string }, repo: { fullName: string }, options: ActionOptions = {}) {
  const { event = 'workflow_dispatch', payload = {}, files } = options;
  const temp = scratchFolder({ 'event.json': JSON.stringify(payload), output: '', summary: '' });
  const env = {
    ...gitEnvironment,
    HOME: temp,
    RUNNER_TEMP: temp,
    GITHUB_API_URL: hub.url,
    GITHUB_REPOSITORY: repo.fullName,
    GITHUB_WORKSPACE: scratchFolder(files),
    GITHUB_EVENT_NAME: event,
    GITHUB_EVENT_PATH: join(temp, 'event.json'),
    GITHUB_OUTPUT: join(temp, 'output'),
    GITHUB_STEP_SUMMARY: join(temp, 'summary'),
  };
  return { env, summary: () => readFileSync(env.GITHUB_STEP_SUMMARY, 'utf8') };
}

/** Runs the built entry point with the repository's workflow token. It never rejects. */
export async function runAction(
  hub: { url: string; actionsToken(repo: string): string },
  repo: { fullName: string },
  options: ActionOptions = {},
) {
  const { env: withHome, summary } = runnerFor(hub, repo, options);
  const { HOME: _, ...env } = withHome;
  const inputs = Object.entries({ 'github-token': hub.actionsToken(repo.fullName), ...options.inputs });
  const { exitCode, stdout, stderr } = await runBuilt('action', [], {
    cwd: env.GITHUB_WORKSPACE,
    env: {
      ...env,
      ...Object.fromEntries(inputs.map(([name, value]) => [`INPUT_${name.toUpperCase()}`, value])),
      ...options.env,
    },
  });
  return { exitCode, stdout, stderr, summary: summary(), outputs: readOutputs(env.GITHUB_OUTPUT) };
}
