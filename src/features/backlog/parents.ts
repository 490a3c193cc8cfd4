import { awaited } from '../../analysis/dependencies/dependencies.js';
import { hasLabel } from '../../platform/forge/labels.js';
import type { Issue } from '../../platform/forge/model.js';
import { type Reference, referenceText } from '../../platform/forge/references.js';
import { listOf, sameName } from '../../util/text/words.js';
import { HOLD_LABEL } from './holds.js';
import { SKIP_LABELS } from './work-labels.js';
import type { WorkFacts } from './work-state.js';

type Member = Pick<WorkFacts, 'issue' | 'triage' | 'dependencies'>;

/** Sub-issues and their parents, among one repository's open issues. It costs no call. */
export class Parents {
  private readonly byNumber: Map<number, Member>;

  constructor(
    all: readonly Member[],
    private readonly home: string,
  ) {
    this.byNumber = new Map(all.map((member) => [member.issue.number, member]));
  }

  /** The nearest first. */
  above({ parent }: Issue): Member[] {
    const line = new Set(this.find(parent));
    for (const { issue } of line) for (const next of this.find(issue.parent)) line.add(next);
    return [...line];
  }

  /** Why the issue waits for the sake of a parent. */
  holdOn(child: Issue): string | undefined {
    for (const parent of this.above(child)) {
      const why = this.passedDown(parent, child);
      if (why) return `its parent #${parent.issue.number} ${why}`;
    }
    return undefined;
  }

  private find(reference: Reference | undefined): Member[] {
    const found = reference && sameName(reference.repository, this.home) && this.byNumber.get(reference.number);
    return found ? [found] : [];
  }

  /** A wait that only the sub-issues can end must not hold them, or nothing would ever be offered. */
  private passedDown({ issue, triage, dependencies }: Member, child: Issue): string | undefined {
    const isOwnPart = (member: Member): boolean => this.above(member.issue).some((it) => it.issue === issue);
    const outside = awaited(dependencies)
      .filter(({ reference }) => !this.find(reference).some((it) => isOwnPart(it) || this.waitsFor(it, child)))
      .map(({ reference }) => referenceText(reference, this.home));
    if (outside.length > 0) return `waits for ${listOf(outside, 5)}`;
    if (dependencies?.waiting && (dependencies.unnamed > 0 || dependencies.failure !== undefined)) {
      return 'waits for prerequisites that could not be read';
    }
    const isOurHold = dependencies?.waiting || triage?.hold;
    const label = SKIP_LABELS.find((name) => hasLabel(issue, name) && !(isOurHold && name === HOLD_LABEL));
    return label && `is held by the label ${label}`;
  }

  private waitsFor(start: Member, wanted: Issue): boolean {
    const reached = new Set([start]);
    for (const { issue, dependencies } of reached) {
      if (issue.number === wanted.number) return true;
      for (const next of awaited(dependencies).flatMap(({ reference }) => this.find(reference))) reached.add(next);
    }
    return false;
  }
}
