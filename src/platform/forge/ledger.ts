/** By question: the version of its subject, and the answer that GitHub gave for that version. */
export type LedgerEntries = Record<string, [version: string, answer: unknown]>;

/** A ledger with fewer new answers is not worth a push: the next run can ask those again. */
const NEW_ANSWERS_WORTH_SAVING = 3;

/**
 * Answers of earlier runs, so that a run reads deeply only what the listings show to have changed.
 * It is a cache: a thorough run asks everything again and corrects it.
 */
export class Ledger {
  private readonly current: Map<string, LedgerEntries[string]>;
  private readonly asked = new Set<string>();

  constructor(
    private readonly saved: LedgerEntries = {},
    private trusted = true,
  ) {
    this.current = new Map(Object.entries(saved));
  }

  recall<T>(question: string, version: string): { answer: T } | undefined {
    this.asked.add(question);
    const entry = this.current.get(question);
    return this.trusted && entry?.[0] === version ? { answer: entry[1] as T } : undefined;
  }

  record(question: string, version: string, answer: unknown): void {
    this.asked.add(question);
    this.current.set(question, [version, answer]);
  }

  forget(question: string): void {
    this.current.delete(question);
  }

  /** After a thorough pass, what it has just read can be relied on, and nothing else. */
  keepOnlyAsked(): void {
    for (const question of this.current.keys()) if (!this.asked.has(question)) this.current.delete(question);
    this.trusted = true;
  }

  /** What to store, or `undefined` while the stored ledger is neither wrong nor far behind. */
  toSave(): LedgerEntries | undefined {
    const entries = [...this.current].filter(([question]) => this.asked.has(question));
    const changed = entries.filter(
      ([question, entry]) => JSON.stringify(this.saved[question]) !== JSON.stringify(entry),
    );
    const corrected = changed.some(([question, [version]]) => this.saved[question]?.[0] === version);
    const withdrawn = Object.keys(this.saved).some(
      (question) => this.asked.has(question) && !this.current.has(question),
    );
    if (!corrected && !withdrawn && changed.length < NEW_ANSWERS_WORTH_SAVING) return undefined;
    return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
  }
}
