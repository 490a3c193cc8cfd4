import { z } from 'zod';
import { orBlank } from '../../data-files/shape.js';

const branchText = z.string().trim().min(1).max(255);

export const sweepSection = z
  .strictObject({
    auto: z.boolean().default(false).describe('Whether the scheduled run of the App or the Action sweeps branches.'),
    prefixes: orBlank(z.array(branchText).optional()).describe(
      "Only branches under these prefixes are swept. Default: `squad/`, `copilot/` and each team's name.",
    ),
    keep: orBlank(z.array(branchText).default([])).describe('Names and globs of branches that are never swept.'),
    staleDays: z
      .number()
      .min(0)
      .max(36_500)
      .default(30)
      .describe('Days after its last commit until unmerged work without an open pull request is stale.'),
    deleteStale: z.boolean().default(false).describe('Whether stale branches are announced, archived and deleted.'),
    graceDays: z
      .number()
      .min(0)
      .max(36_500)
      .default(7)
      .describe('Days between the announcement of a stale branch and its deletion.'),
  })
  .describe('Which branches are cleaned up, and when.');
