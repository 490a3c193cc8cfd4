import { numbered } from '../../platform/forge/numbers.js';
import { referenceText } from '../../platform/forge/references.js';
import { asCode, asWords, say } from '../../util/text/phrase.js';
import { count, listOf } from '../../util/text/words.js';
import { describeWait, needsDecision, unfinished } from '../dependencies/wording.js';
import { OVERRIDE_LABEL } from '../lanes/override.js';
import type { Detector } from './finding.js';
import { nameOf } from './wording.js';

export const prerequisites: Detector = {
  kind: 'prerequisite',
  holdsInAdvisoryMode: true,
  ofChange(change, { hosted }) {
    const dependencies = change.pull && hosted?.dependencies.get(change.pull.number);
    if (!change.pull || !hosted || !dependencies) return [];
    const wait = { severity: 'block', check: 'wait', changes: [change] } as const;
    if (dependencies.failure !== undefined) {
      const message = say`The prerequisites of ${nameOf(change)} are not known, as GitHub did not answer a look-up`;
      return [{ ...wait, headline: 'Prerequisites not checked yet', message, action: say`The next run tries again.` }];
    }
    const home = hosted.repository.fullName;
    const names = unfinished(dependencies).map(({ reference }) => referenceText(reference, home));
    if (dependencies.unnamed > 0) names.push(count(dependencies.unnamed, 'unreadable prerequisite'));
    if (names.length === 0) return [];
    const after = hosted.landsAfter.get(change.pull.number);
    return [
      {
        ...wait,
        until: after?.nothingElse ? after.refs : undefined,
        headline: `Waiting for ${listOf(names, 3)}`,
        message: say`${nameOf(change)} waits for ${asWords(listOf(names, 5))}`,
        action: needsDecision(dependencies)
          ? say`The wait may never end: correct the dependency, or add the label ${asCode(OVERRIDE_LABEL)}.`
          : say`The wait ends when each is merged or closed as completed.`,
        details: describeWait(dependencies, home),
      },
    ];
  },
};

/** No override makes it ready: it would merge into the other's branch, and not into that one's base. */
export const stacked: Detector = {
  kind: 'stacked',
  ofChange(change) {
    if (change.open?.stackedOn === undefined) return [];
    const parent = numbered(change.open.stackedOn);
    return [
      {
        severity: 'note',
        holds: true,
        changes: [change],
        headline: `Stacked on ${parent}`,
        message: say`${nameOf(change)} is stacked on ${asWords(parent)}`,
        action: say`Once that has merged and this has its base, it is compared with the other pull requests.`,
      },
    ];
  },
};
