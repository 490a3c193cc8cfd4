/** One thing that a checker finds wrong in a tree. */
export interface CheckerError {
  path: string | null;
  line: number | null;
  message: string;
  /** What identifies the error across trees, without line numbers or its own path. Default: the message. */
  key?: string;
}

/** One git tree. It holds regular files only, so no link or submodule can lead outside it. */
export interface Tree {
  /** Each path, with the id of its blob. */
  readonly files: ReadonlyMap<string, string>;
  /** The text of those of the paths that the tree holds. */
  read(paths: readonly string[]): Promise<Map<string, string>>;
}

export interface CheckOptions {
  /**
   * The paths that the changes under test touch, the same for all trees that are compared.
   * Errors in unchanged files that use them must be found too.
   */
  changed: readonly string[];
  /** A private folder, either empty or as this checker left it after another tree. */
  scratch: string;
  signal: AbortSignal;
}

/** Finds errors in a tree without running any of its code. */
export interface Checker {
  name: string;
  /** Results are remembered under it, so it changes whenever they could. */
  version: string;
  /** Whether a change to this path can matter to the checker. */
  covers(path: string): boolean;
  /** Runs in the checkers' own process, and throws if it cannot finish. */
  check(tree: Tree, options: CheckOptions): Promise<CheckerError[]>;
}
