import { z } from 'zod';
import { orBlank } from '../data-files/shape.js';
import { CONFIG_FILE } from './file-names.js';
import { agentsSection } from './sections/agents.js';
import { boardSection } from './sections/board.js';
import { branchesSection } from './sections/branches.js';
import { breakagesSection } from './sections/breakages.js';
import { landingSection } from './sections/landing.js';
import { lanesSection } from './sections/lanes.js';
import { nextSection } from './sections/next.js';
import { requestsSection } from './sections/requests.js';
import { skillsSection } from './sections/skills.js';
import { stalledSection } from './sections/stalled.js';
import { subscriptionsSection } from './sections/subscriptions.js';
import { sweepSection } from './sections/sweep.js';
import { triageSection } from './sections/triage.js';
import { updateSection } from './sections/update.js';
import { wakeSection } from './sections/wake.js';
import { watchSection } from './sections/watch.js';
import { workflowsSection } from './sections/workflows.js';

export { CONFIG_FILE };

export const configSchema = z
  .strictObject({
    lanes: orBlank(lanesSection.prefault({})),
    workflows: orBlank(workflowsSection.prefault({})),
    agents: orBlank(agentsSection.prefault({})),
    wake: orBlank(wakeSection.prefault({})),
    requests: orBlank(requestsSection.prefault({})),
    sweep: orBlank(sweepSection.prefault({})),
    triage: orBlank(triageSection.prefault({})),
    next: orBlank(nextSection.prefault({})),
    stalled: orBlank(stalledSection.prefault({})),
    branches: orBlank(branchesSection.prefault({})),
    breakages: orBlank(breakagesSection.prefault({})),
    landing: orBlank(landingSection.prefault({})),
    update: orBlank(updateSection.prefault({})),
    skills: orBlank(skillsSection.prefault({})),
    board: orBlank(boardSection.prefault({})),
    subscriptions: orBlank(subscriptionsSection.prefault({})),
    watch: orBlank(watchSection.prefault({})),
  })
  .meta({ title: 'Squad Tower configuration', description: `The optional ${CONFIG_FILE}. Every key has a default.` });

export type Config = z.infer<typeof configSchema>;

export function defaultConfig(): Config {
  return configSchema.parse({});
}

/** What squad-tower.schema.json holds. */
export function configJsonSchema(): z.core.JSONSchema.BaseSchema {
  return z.toJSONSchema(configSchema, { io: 'input', target: 'draft-7' });
}
