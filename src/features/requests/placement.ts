import { hasLabel, lastLabelEvent } from '../../platform/forge/labels.js';
import type { ItemEvent } from '../../platform/forge/model.js';
import { type Crew, routeToMember } from '../../analysis/routing/member.js';
import type { Member } from '../../platform/squad/roster.js';
import { sameName } from '../../util/text/words.js';
import { isMemberLabel, isPastHopLimit, type RequestStatus } from './status.js';

export const SQUAD_LABEL = 'squad';

/** Who has a request, and the labels that must change for that. */
export type Placement = { add: string[]; remove: string[] } & (
  | { kind: 'settled' | 'stopped' | 'waiting' | 'taken-off' | 'no-roster' }
  | { kind: 'no-member'; reasons: string[] }
  | { kind: 'routed'; member: Member; reasons: string[] }
  | { kind: 'labelled'; labels: string[] }
);

export interface LabelHistory {
  events: readonly ItemEvent[];
  /** The issue's present labels that routing put there. */
  ours: string[];
}

export function place(status: RequestStatus, crew: Crew, history: LabelHistory, addSquadLabel: boolean): Placement {
  const { issue, request, remembered } = status;
  const unchanged = { add: [], remove: [] };
  if (status.state === 'answered' || status.state === 'declined') return { kind: 'settled', ...unchanged };
  if (isPastHopLimit(request)) return { kind: 'stopped', ...unchanged };
  if (!status.authorised) return { kind: 'waiting', add: [], remove: history.ours };

  const { member, reasons } = routeToMember(crew, { text: request.text, hint: request.routingHint });
  const labels = issue.labels.filter(isMemberLabel);
  if (member && labels.length === 1 && hasLabel({ labels: history.ours }, member.label)) {
    return { kind: 'routed', member, reasons, ...unchanged };
  }
  if (labels.length > 0) return { kind: 'labelled', labels, ...unchanged };

  const withdrawn = remembered.withdrawn ?? [];
  const isTakenOff = (label: string): boolean =>
    lastLabelEvent(history.events, 'unlabeled', label) !== undefined && !withdrawn.some((it) => sameName(it, label));
  // A label that a person took off before the one that we withdrew has been overtaken.
  const lastRemoved = history.events.findLast(({ kind, label }) => kind === 'unlabeled' && isMemberLabel(label ?? ''));
  if (lastRemoved?.label && isTakenOff(lastRemoved.label)) return { kind: 'taken-off', ...unchanged };
  if (crew.members.length === 0) return { kind: 'no-roster', ...unchanged };
  if (!member) return { kind: 'no-member', reasons, ...unchanged };
  const wantsSquad = addSquadLabel && !hasLabel(issue, SQUAD_LABEL) && !isTakenOff(SQUAD_LABEL);
  return { kind: 'routed', member, reasons, add: [member.label, ...(wantsSquad ? [SQUAD_LABEL] : [])], remove: [] };
}
