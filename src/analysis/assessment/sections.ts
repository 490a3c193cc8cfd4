import { groupBy } from '../../util/collections.js';
import { type Phrase, toText } from '../../util/text/phrase.js';
import { count } from '../../util/text/words.js';
import { type Finding, SEVERITIES, type Severity } from '../findings/finding.js';
import type { Assessment } from './assessment.js';

/** Findings that people read under one heading. */
export interface Section {
  /** The detector's kind, or `waiting` or `notes` for the findings that have no heading of their own. */
  id: string;
  /** It may hold a branch's name. */
  heading: string;
  severity: Severity;
  findings: readonly Finding[];
  /** The action, where all of them have the same. */
  action: Phrase | undefined;
}

function idOf({ detector, holds }: Finding): string {
  if (detector.heading) return detector.kind;
  return holds ? 'waiting' : 'notes';
}

function headingOf(id: string, findings: readonly Finding[]): string {
  if (id === 'notes') return 'Good to know';
  const waiting = new Set(findings.map(({ changes }) => changes[0])).size;
  return findings[0]?.detector.heading?.(findings) ?? `${count(waiting, 'change')} ${waiting > 1 ? 'wait' : 'waits'}`;
}

/** The findings as the terminal and the page list them. Landed changes are not work, so they are left to a count. */
export function sectionsOf({ findings }: Assessment): Section[] {
  const open = findings.filter(({ changes }) => !changes[0]?.landed);
  const last = (id: string): number => ['waiting', 'notes'].indexOf(id);
  return Array.from(groupBy(open, idOf), ([id, group]): Section => {
    const action = toText(group[0]?.action ?? []);
    return {
      id,
      heading: headingOf(id, group),
      severity: SEVERITIES.find((severity) => group.some((finding) => finding.severity === severity)) ?? 'note',
      findings: group,
      action: group.every((finding) => toText(finding.action) === action) ? group[0]?.action : undefined,
    };
  }).sort((a, b) => last(a.id) - last(b.id));
}
