/** A claim as JSON shows it. */
export interface ShownClaim {
  holder: string;
  issue: number | null;
  paths: string[];
  team: string | null;
  branch: string | null;
  claimedAt: string;
  expiresAt: string;
}
