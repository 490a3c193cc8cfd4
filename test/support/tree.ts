import { createHash } from 'node:crypto';
import type { Tree } from '../../src/analysis/breakages/checker.js';

/** A tree for a checker, from each path's text. */
export function treeOf(texts: Record<string, string>): Tree {
  const entries = Object.entries(texts);
  return {
    files: new Map(entries.map(([path, text]) => [path, createHash('sha1').update(text).digest('hex')])),
    read: async (paths) => new Map(entries.filter(([path]) => paths.includes(path))),
  };
}
