/** Who holds something and for how long. Claims on work, requests and tasks all run out by this one rule. */
export interface Term {
  holder: string;
  leaseMs: number;
  claimedAt: string;
  renewedAt: string;
}

export function newTerm(holder: string, leaseMs: number, now = new Date()): Term {
  return { holder, leaseMs, claimedAt: now.toISOString(), renewedAt: now.toISOString() };
}

export function expiryOf({ renewedAt, leaseMs }: Term): Date {
  return new Date(Date.parse(renewedAt) + leaseMs);
}

export function isLive(term: Term, now: Date): boolean {
  return expiryOf(term) > now;
}
