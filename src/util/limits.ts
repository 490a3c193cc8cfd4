export const MEGABYTE = 1024 * 1024;

export const limits = {
  webhookBytes: 25 * MEGABYTE,
  /** A configuration, request, signal or task file. */
  dataFileBytes: MEGABYTE,
  markdownBytes: 20 * MEGABYTE,
  openChanges: 5000,
  requestHops: 3,
  /** A week. */
  claimMinutes: 10_080,
} as const;

/** Finding what a typo meant compares it with every path or name, so only this many of a kind get a suggestion. */
export const MOST_SUGGESTIONS = 50;
