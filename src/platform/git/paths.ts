/**
 * Git gives a path as its bytes, which we hold one to a character. Names that are not UTF-8 then stay distinct,
 * can be handed back to git, and sort as git sorts them.
 */
export const BYTES = 'latin1';

/** What a command that was given `-z` printed, as `BYTES`. */
export function fieldsOf(output: Buffer): string[] {
  return output.toString(BYTES).split('\0').slice(0, -1);
}

/** The paths as people read them, sorted. */
export function readablePaths(paths: Iterable<string>): string[] {
  const list = [...paths];
  // Most lists of a large forecast have one path or none, and even sorting those has a price.
  return (list.length > 1 ? list.sort() : list).map(readablePath);
}

export function readablePath(path: string): string {
  return /[\x80-\xff]/.test(path) ? Buffer.from(path, BYTES).toString() : path;
}
