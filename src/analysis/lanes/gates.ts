import type { Config } from '../../platform/config/schema.js';
import { CHECK_NAME } from '../../platform/forge/effects.js';
import type { Team } from '../../platform/squad/team.js';
import { unique } from '../../util/collections.js';

/** What the workflows of a change's teams ask for together: the strictest of each. */
export interface Gates {
  mode: Config['lanes']['mode'];
  approvals: number;
  checks: string[];
}

export function gatesOf(teams: readonly Team[], { lanes, workflows }: Config): Gates {
  const asked = teams.map(({ workflow }) => (Object.hasOwn(workflows, workflow) ? workflows[workflow] : undefined));
  const modes = asked.length > 0 ? asked.map((workflow) => workflow?.mode ?? lanes.mode) : [lanes.mode];
  return {
    mode: modes.includes('enforce') ? 'enforce' : 'advisory',
    approvals: Math.max(0, ...asked.map((workflow) => workflow?.approvals ?? 0)),
    // Our own check would wait for itself.
    checks: unique(asked.flatMap((workflow) => workflow?.checks ?? [])).filter((name) => name !== CHECK_NAME),
  };
}
