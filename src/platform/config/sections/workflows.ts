import { z } from 'zod';
import { orBlank } from '../../data-files/shape.js';
import { laneMode } from './lanes.js';

const workflow = z.strictObject({
  mode: laneMode.optional().describe('Replaces `lanes.mode` for teams with this workflow.'),
  approvals: z.int().min(0).default(0).describe('How many approving reviews the check waits for.'),
  checks: orBlank(z.array(z.string().trim().min(1)).default([])).describe('Names of other checks that must pass.'),
});

export const workflowsSection = z
  .record(z.string(), orBlank(workflow.prefault({})))
  // Without a prototype, a workflow named "constructor" is as unlisted as any other.
  .overwrite((workflows) => Object.setPrototypeOf(workflows, null))
  .describe('The rules for each `workflow` that a team can name. A name that is not here has none.');
