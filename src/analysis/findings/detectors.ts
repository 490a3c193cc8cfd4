import { baseConflict, empty, landed, resolvableBaseConflict, unionBaseConflict, unrelatedHistory } from './base.js';
import { baseBreakage, breakage, unchecked } from './breakages.js';
import { claimed, duplicateWork, uncommitted } from './claims.js';
import { conflict, queueConflict } from './conflicts.js';
import type { Detector } from './finding.js';
import { containsHeld, draft, holdingLabel } from './holds.js';
import { noTeam, outOfLane, ownersConsent } from './lanes.js';
import { contains, overlap, resolvableConflict, undecided, unionConflict } from './overlaps.js';
import { prerequisites, stacked } from './prerequisites.js';
import { otherChecks, reviews, workflow } from './reviews-and-checks.js';
import { brokenSettings, proposedSettings } from './settings.js';
import { mergedBase, squashedParent } from './stacks.js';

/** Views show findings in this order. */
export const DETECTORS: readonly Detector[] = [
  brokenSettings,
  conflict,
  breakage,
  baseBreakage,
  noTeam,
  outOfLane,
  ownersConsent,
  unrelatedHistory,
  proposedSettings,
  duplicateWork,
  overlap,
  claimed,
  baseConflict,
  mergedBase,
  squashedParent,
  unionBaseConflict,
  resolvableBaseConflict,
  unionConflict,
  resolvableConflict,
  queueConflict,
  unchecked,
  landed,
  empty,
  uncommitted,
  draft,
  holdingLabel,
  containsHeld,
  workflow,
  prerequisites,
  stacked,
  otherChecks,
  reviews,
  undecided,
  contains,
];
