import { answered } from './batches.js';
import { uncontested, type Versions } from './blob-merges.js';
import type { CommitChain } from './commit-chain.js';
import { conflictingVersions } from './file-merges.js';
import type { LandingParts } from './landing-parts.js';
import type { MergeCandidate } from './merge-candidates.js';
import type { Trials } from './trials.js';

/** A plain file's blob, or the merge that will give it. */
type Text = string | Guess;

interface Guess {
  ancestor: string;
  ours: Text;
  theirs: string;
  /** How many guesses about the same file come before it. */
  depth: number;
  result?: string | null;
}

/** The base after some changes have landed: its plain files one by one, and a chain of commits for all the rest. */
export class LandingTip {
  /** A merge of commits failed, and the plain files, which are not up to date in the chain, may be to blame. */
  inDoubt = false;
  private readonly guesses: Guess[][] = [];

  constructor(
    private readonly trials: Trials,
    private readonly parts: LandingParts,
    private chain: CommitChain,
    private readonly texts = new Map<string, Text>(parts.plain),
  ) {}

  get restsOnGuesses(): boolean {
    return this.guesses.length > 0;
  }

  copy(): LandingTip {
    return new LandingTip(this.trials, this.parts, this.chain, new Map(this.texts));
  }

  /** Lands the change if it merges cleanly. A file that git has not yet merged is guessed to. */
  async land(change: MergeCandidate): Promise<boolean> {
    const merged: [string, Text][] = [];
    for (const { path, before: ancestor, after: theirs } of change.edits) {
      const ours = this.texts.get(path);
      if (ours === undefined) continue;
      const result = typeof ours === 'string' ? this.trials.blobs.known({ ancestor, ours, theirs }) : undefined;
      if (result === null) return false;
      merged.push([path, result ?? { ancestor, ours, theirs, depth: typeof ours === 'string' ? 0 : ours.depth + 1 }]);
    }
    for (const [, text] of merged) if (typeof text !== 'string') (this.guesses[text.depth] ??= []).push(text);
    if (this.parts.whole.has(change)) {
      if (!this.restsOnGuesses && !this.chain.known(change.sha)) await this.chain.merge(change.sha);
      if (this.failsWhole(change)) return false;
      this.chain = this.chain.with(change.sha);
    }
    for (const [path, text] of merged) this.texts.set(path, text);
    return true;
  }

  /** Has git make the merges that were guessed: the first of every file at once, then the second, and so on. */
  async checkGuesses(): Promise<void> {
    for (const round of this.guesses) {
      const files = round.flatMap((guess) => {
        const ours = typeof guess.ours === 'string' ? guess.ours : guess.ours.result;
        return ours ? [{ guess, ancestor: guess.ancestor, ours, theirs: guess.theirs }] : [];
      });
      await this.trials.blobs.merge(files);
      for (const file of files) file.guess.result = answered(this.trials.blobs.known(file));
    }
  }

  /** Those that could not land next. The tip must not rest on guesses. */
  async stuck(changes: readonly MergeCandidate[]): Promise<Set<MergeCandidate>> {
    const files = changes.flatMap((change) => this.contestedFiles(change));
    const conflicting = await conflictingVersions(this.trials, files, (file) => file.change);
    const stuck = new Set(conflicting.map((file) => file.change));
    const whole = changes.filter((change) => this.parts.whole.has(change) && !stuck.has(change));
    await this.chain.tryEach(whole.map((change) => change.sha));
    for (const change of whole) if (this.failsWhole(change)) stuck.add(change);
    return stuck;
  }

  private contestedFiles(change: MergeCandidate): (Versions & { change: MergeCandidate })[] {
    return change.edits.flatMap(({ path, before: ancestor, after: theirs }) => {
      const ours = this.texts.get(path);
      if (typeof ours !== 'string' || uncontested({ ancestor, ours, theirs })) return [];
      return [{ change, ancestor, ours, theirs }];
    });
  }

  private failsWhole({ sha }: MergeCandidate): boolean {
    const verdict = this.chain.known(sha);
    if (verdict === 'crashed') return true;
    if (!verdict || verdict.clean) return false;
    const { conflicts } = verdict;
    if (conflicts.length > 0 && conflicts.every((path) => this.parts.plain.has(path))) this.inDoubt = true;
    return true;
  }
}
