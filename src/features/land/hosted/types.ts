import type { Forge } from '../../../platform/forge/forge.js';
import type { MergeMethod, MergeRules } from '../../../platform/forge/model.js';
import type { Git } from '../../../platform/git/git.js';
import type { OpenPull, Snapshot } from '../../shared/snapshot.js';
import type { Request } from './request.js';

/** One run's landing into one base. Neither the snapshot nor the forge answers from the ledger. */
export interface Landing {
  snapshot: Snapshot;
  forge: Forge;
  git: Git;
  base: { name: string; sha: string };
  rules: MergeRules;
  method: MergeMethod;
}

export interface Attempt {
  pull: OpenPull;
  request: Request;
}

/** A pull request that is asked for and ready, in its place. */
export interface Queued extends Attempt {
  /** The base's tree just before it lands, and just after. */
  before: string;
  after: string;
}
