import type { Annotation, Effect, LabelDefinition } from '../../platform/forge/effects.js';
import type { Item } from '../../platform/forge/model.js';
import type { Sources } from '../../platform/forge/sources.js';
import type { Snapshot } from './snapshot.js';

/** One part of a pull request's check. */
export interface Finding {
  pull: number;
  /** `fail` and `wait` hold the pull request; `warn` deserves the check's title; `info` does not. */
  level: 'fail' | 'wait' | 'warn' | 'info';
  /** A few words for the title, free of others' text: "2 paths out of lane". */
  headline: string;
  markdown: string;
  annotations?: Annotation[];
}

/** One topic of an item's standing comment. A topic about which no rule speaks stays as it is. */
export interface Notice {
  item: Item;
  /** Lower case and hyphens. It is stored on GitHub, so it can never be renamed. */
  topic: string;
  markdown: string;
  /** True when someone must act. Otherwise the notice only replaces what was said on its topic before. */
  opens: boolean;
  /** What a later run cannot derive, such as the date of the notice. */
  facts?: Record<string, unknown>;
}

export interface Advice {
  findings?: Finding[];
  notices?: Notice[];
  /** Labels that must exist. */
  labels?: LabelDefinition[];
  /** Those on one item are made in order, and stop at the first that fails. */
  effects?: Effect[];
  /** Some work can only be planned once these effects have been made. */
  again?: boolean;
  /** What could not be read, where the rest of the advice stands without it. */
  failures?: string[];
  /** Pull requests whose findings could not be read. They get no verdict, and never pass. */
  unjudged?: number[];
  /** For whoever runs us, not for an issue: something that is unavailable, and how to get it. */
  hints?: string[];
}

export interface Capability {
  name: string;
  /** Whether it can hold a pull request. If such a capability fails as a whole, no check is written: unsure is never a pass. */
  gatesChecks: boolean;
  advise(snapshot: Snapshot, sources: Sources): Promise<Advice>;
}
