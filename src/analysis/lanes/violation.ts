export interface Violation {
  path: string;
  /** Team names. Empty for the files that hold the rules. */
  owners: string[];
}
