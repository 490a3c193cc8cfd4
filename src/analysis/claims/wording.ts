import { listOf } from '../../util/text/words.js';
import type { ShownClaim } from './shown-claim.js';

/** "#12, ui and 3 more". It holds others' text. */
export function subjectOf({ issue, paths }: Pick<ShownClaim, 'issue' | 'paths'>): string {
  return listOf([...(issue === null ? [] : [`#${issue}`]), ...paths], 5);
}

export function holderOf({ holder, team }: Pick<ShownClaim, 'holder' | 'team'>): string {
  return team === null ? holder : `${holder} (${team})`;
}

export function endOf({ expiresAt }: Pick<ShownClaim, 'expiresAt'>): string {
  return `${expiresAt.slice(0, 16).replace('T', ' ')} UTC`;
}

/** "alice (ui-team) holds ui until 2026-01-31 14:05 UTC". */
export function describeClaim(claim: ShownClaim): string {
  return `${holderOf(claim)} holds ${subjectOf(claim)} until ${endOf(claim)}`;
}
