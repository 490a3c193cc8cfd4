import { readRoster } from '../../platform/squad/roster.js';
import type { Home } from '../../util/environment.js';
import { TowerError } from '../../util/errors.js';
import { AGENTS } from '../agents/catalogue.js';
import { findAgentOf } from '../agents/find.js';
import { checkoutOf, withSquadFiles } from '../squads/open-squad.js';
import type { Squad, Transport } from '../types.js';

/** The checkout in which the agent can run, if there is one, and why. */
async function placeToRun(squad: Squad, home: Home): Promise<{ folder?: string; reason: string }> {
  const { name } = squad;
  if (squad.path === undefined) {
    return { reason: `${name} has no local checkout: clone it and give its path, or use --via read, file or issue` };
  }
  const path = checkoutOf(squad, home);
  if (path === undefined) {
    return { reason: `the checkout of ${name} is missing: clone it to ${squad.path}, or register its new path` };
  }
  const agent = await findAgentOf(path, home);
  if (agent.kind === 'none') return { reason: agent.reason };
  if (agent.kind === 'custom') return { folder: path, reason: `SQUAD_TOWER_AGENT can run in ${path}` };
  const { members } = await withSquadFiles(squad, home, readRoster);
  if (members.length > 0) return { folder: path, reason: `${AGENTS[agent.kind].label} can run in ${path}` };
  // Without one, Squad's agent sets about hiring a team instead of answering.
  return {
    reason: `${name} has no roster: run "squad init" in ${path} and list its members in .squad/team.md, or check the path`,
  };
}

export const syncTransport: Transport = {
  async availability(squad, home) {
    const { folder, reason } = await placeToRun(squad, home);
    return { via: 'sync', open: folder !== undefined, reason };
  },

  async send(request, squad, home, options) {
    const checkout = await placeToRun(squad, home);
    if (checkout.folder === undefined) throw new TowerError(checkout.reason);
    const { answerRequest } = await import('../answer/answer.js');
    const { outcome, answer, ...rest } = await answerRequest(request, checkout.folder, home, options);
    return { state: outcome === 'stalled' ? 'failed' : outcome, answer: answer || undefined, ...rest };
  },
};
