import { z } from 'zod';
import type { Environment } from '../../util/environment.js';
import { UsageError } from '../../util/errors.js';
import { readTextFile } from '../../util/files.js';
import { limits } from '../../util/limits.js';

/** The little that the Action takes from its event. What happened is read from GitHub. */
export interface WorkflowEvent {
  thorough: boolean;
  issue?: number;
  /** A pull request from a fork started the run, so GitHub made the token read-only. */
  fromFork: boolean;
  /** Where to clone from, if a pull request has new commits: that run is sure to need them. */
  pushedTo?: string;
}

const side = z.object({ repo: z.object({ full_name: z.string() }).nullish() }).nullish();
const payloadShape = z.object({
  action: z.string().nullish(),
  repository: z.object({ clone_url: z.string().nullish() }).nullish(),
  issue: z.object({ number: z.number() }).nullish(),
  pull_request: z.object({ head: side }).nullish(),
});

export async function readEvent(env: Environment): Promise<WorkflowEvent> {
  const name = env['GITHUB_EVENT_NAME'];
  const { action, repository, issue, pull_request: pull } = await readPayload(env['GITHUB_EVENT_PATH']);
  return {
    thorough: name === 'schedule' || name === 'workflow_dispatch',
    issue: issue?.number,
    pushedTo: (pull && (action === 'opened' || action === 'synchronize') && repository?.clone_url) || undefined,
    fromFork: !!pull && name !== 'pull_request_target' && pull.head?.repo?.full_name !== env['GITHUB_REPOSITORY'],
  };
}

async function readPayload(path: string | undefined): Promise<z.infer<typeof payloadShape>> {
  const text = path && (await readTextFile(path, limits.webhookBytes));
  try {
    return payloadShape.parse(JSON.parse(text || '{}'));
  } catch {
    throw new UsageError(`${path} is not a GitHub event: point GITHUB_EVENT_PATH at the event's JSON, or unset it`);
  }
}
