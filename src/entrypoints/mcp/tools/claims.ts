import { z } from 'zod';
import { limits } from '../../../util/limits.js';
import { claimList, defineTool, holder, limit, READS, words } from './tool.js';

const WRITES = { readOnlyHint: false, destructiveHint: false, idempotentHint: true, openWorldHint: true };

const subject = {
  paths: z.array(words).max(1000).optional().describe('Files or folders, absolute or relative'),
  issue: z.int().min(1).optional(),
  as: holder,
};

export const claim = defineTool({
  name: 'claim',
  title: 'Claim an issue or paths',
  description:
    'Call before you start, so that no other agent takes the same issue or files. If `granted` is false, take other work. Call again to renew; with no arguments it renews all of yours.',
  annotations: WRITES,
  input: z.strictObject({
    ...subject,
    minutes: z.number().positive().max(limits.claimMinutes).optional().describe('How long it lasts (default: 60)'),
  }),
  output: z.object({ granted: z.boolean(), claims: claimList.describe('Yours, or those in the way') }),
  run: async (question, { home }) => (await import('../../../engine/queries/claims.js')).askClaim(home, question),
});

export const release = defineTool({
  name: 'release',
  title: 'Give up claims',
  description: 'Call when you stop work that will not land. With no arguments it gives up all of yours.',
  annotations: WRITES,
  input: z.strictObject(subject),
  output: z.object({ released: claimList, claims: claimList.describe('Those that still cover what you named') }),
  run: async (question, { home }) => (await import('../../../engine/queries/claims.js')).askRelease(home, question),
});

export const claims = defineTool({
  name: 'claims',
  title: 'Who holds what',
  description: 'The live claims on issues and paths, each with its holder and when it expires.',
  annotations: READS,
  input: z.strictObject({ limit }),
  output: z.object({ claims: claimList }),
  run: async (_, { home }) => (await import('../../../engine/queries/claims.js')).askClaims(home, { tidy: false }),
});
