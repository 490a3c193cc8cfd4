import type { Config } from '../../platform/config/schema.js';
import type { LabelDefinition } from '../../platform/forge/effects.js';
import type { Forge } from '../../platform/forge/forge.js';
import { hasLabel, placingEvent } from '../../platform/forge/labels.js';
import type { Item } from '../../platform/forge/model.js';
import { code } from '../../util/text/markdown.js';
import { sameName } from '../../util/text/words.js';
import { isTrustedAgent, mayAct } from '../people/may-act.js';

export const OVERRIDE_LABEL = 'tower:override';
export const OVERRIDE_DEFINITION: LabelDefinition = {
  name: OVERRIDE_LABEL,
  color: 'd93f0b',
  description: 'Passes the Squad Tower check, or ends the wait for a prerequisite',
};

export type Override = { granted: true; by: string } | { granted: false; why: string };

/** `undefined` without the label. People with triage access can apply labels, so the label alone proves nothing. */
export async function readOverride(forge: Forge, item: Item, config: Config): Promise<Override | undefined> {
  if (!hasLabel(item, OVERRIDE_LABEL)) return undefined;
  const actor = placingEvent(await forge.issues.events(item), OVERRIDE_LABEL)?.actor;
  if (!actor) return { granted: false, why: 'GitHub does not yet say who applied it' };
  const by = actor.login;
  if (!(await mayAct(forge.people, config, actor, 'override'))) {
    const lack = isTrustedAgent(config, actor) ? 'is an agent, and `agents.mayOverride` is off' : 'has no write access';
    return { granted: false, why: `${code(by)}, who applied it, ${lack}` };
  }
  if (config.lanes.override === 'other' && sameName(by, item.author.login)) {
    return { granted: false, why: `${code(by)}, who applied it, is the author` };
  }
  return { granted: true, by };
}

export async function isOverridden(forge: Forge, item: Item, config: Config): Promise<boolean> {
  return (await readOverride(forge, item, config))?.granted ?? false;
}
