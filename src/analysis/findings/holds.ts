import type { Settings } from '../../platform/config/settings.js';
import { hasLabel } from '../../platform/forge/labels.js';
import { addTo } from '../../util/collections.js';
import { oncePer } from '../../util/once.js';
import { asCode, say, sayList } from '../../util/text/phrase.js';
import { containment, type RankedPair } from '../changes/pairs.js';
import type { Change } from '../changes/types.js';
import type { Detector } from './finding.js';
import { nameOf } from './wording.js';

/** Findings about work that a person holds back. */

export const draft: Detector = {
  kind: 'draft',
  ofChange(change) {
    if (!change.pull?.draft) return [];
    const [message, action] = [say`${nameOf(change)} is a draft`, say`Mark it ready for review when it is done.`];
    return [{ severity: 'note', holds: true, changes: [change], headline: null, message, action }];
  },
};

function holdingLabelsOf({ open }: Change, { config }: Settings): string[] {
  return open ? config.landing.holdLabels.filter((label) => hasLabel(open, label)) : [];
}

export const holdingLabel: Detector = {
  kind: 'holding-label',
  ofChange(change, { settings }) {
    const labels = holdingLabelsOf(change, settings);
    if (labels.length === 0) return [];
    const message = say`${nameOf(change)} is held by the label ${sayList(labels, asCode)}`;
    return [{ severity: 'block', changes: [change], headline: null, message, action: say`Remove it to go on.` }];
  },
};

const innerChanges = oncePer((pairs: readonly RankedPair[]) => {
  const index = new Map<Change, Change[]>();
  for (const { outer, inner } of pairs.flatMap((pair) => containment(pair) ?? [])) addTo(index, outer, inner);
  return index;
});

/** Merging a change merges every change whose commits it contains. */
export const containsHeld: Detector = {
  kind: 'contains-held',
  ofChange(change, { pairs, settings }) {
    const isHeld = (inner: Change): boolean => !!inner.pull?.draft || holdingLabelsOf(inner, settings).length > 0;
    const held = (change.open && innerChanges(pairs).get(change)?.filter(isHeld)) ?? [];
    if (held.length === 0) return [];
    return [
      {
        severity: 'block',
        changes: [change],
        headline: null,
        message: say`${nameOf(change)} contains the commits of ${sayList(held, nameOf)}, which may not be merged yet`,
        action: say`Wait until that is no longer a draft or held by a label, or take its commits out.`,
      },
    ];
  },
};
