import { z } from 'zod';
import { orBlank } from '../../data-files/shape.js';
import { repository } from './repository.js';

const sender = z
  .string()
  .regex(
    /^[\w-]+(?:\[bot\]|\/[\w.-]+)?$/,
    'write a login without @, an App as name[bot], or a repository as owner/name',
  );

export const requestsSection = z
  .strictObject({
    senders: orBlank(z.array(sender).default([])).describe(
      'Whose requests are routed without write access: logins, Apps as `name[bot]`, and repositories as `owner/name`.',
    ),
    addSquadLabel: z
      .boolean()
      .default(false)
      .describe("Whether routing also adds the plain `squad` label, which starts Squad's own triage."),
    overdueDays: z.number().positive().max(3650).default(7).describe('Days after which an open request is overdue.'),
    relayTo: orBlank(z.array(repository).default([])).describe(
      'Repositories more public than this one, as `owner/name`, in which its answers may be quoted.',
    ),
    agent: z
      .enum(['copilot', 'claude', 'codex', 'gemini'])
      .default('copilot')
      .describe('The agent that answers: Copilot CLI, Claude Code, Codex or Gemini CLI.'),
    deliver: z
      .enum(['branch', 'push', 'pull-request', 'land'])
      .default('branch')
      .describe(
        "How far a delegated task's edits go: a local branch, a pushed one, a pull request, or one with `tower:land`.",
      ),
  })
  .describe('How requests from other squads are received.');
