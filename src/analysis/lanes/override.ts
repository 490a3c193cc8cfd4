import type { Config } from '../../platform/config/schema.js';
import type { LabelDefinition } from '../../platform/forge/effects.js';
import type { Forge } from '../../platform/forge/forge.js';
import { hasLabel, placingEvent } from '../../platform/forge/labels.js';
import type { Item } from '../../platform/forge/model.js';
import { code } from '../../util/text/markdown.js';
import { sameName } from '../../util/text/words.js';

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
  const by = placingEvent(await forge.issues.events(item), OVERRIDE_LABEL)?.actor.login;
  if (by === undefined) return { granted: false, why: 'GitHub does not yet say who applied it' };
  if (!(await forge.people.canWrite(by)))
    return { granted: false, why: `${code(by)}, who applied it, has no write access` };
  if (config.lanes.override === 'other' && sameName(by, item.author.login)) {
    return { granted: false, why: `${code(by)}, who applied it, is the author` };
  }
  return { granted: true, by };
}

export async function isOverridden(forge: Forge, item: Item, config: Config): Promise<boolean> {
  return (await readOverride(forge, item, config))?.granted ?? false;
}
