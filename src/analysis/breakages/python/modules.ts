import { posix } from 'node:path';
import { addTo } from '../../../util/collections.js';
import type { Import } from './syntax.js';

/** A file's path without its extension or `__init__`: where the module is. The top of the tree is ''. */
export function placeOf(path: string): string {
  return path.replace(/(?:(?:^|\/)__init__)?\.py[ix]?$/, '');
}

/** Finds the modules that an import may mean. `sys.path` is not known, so every likely root is tried. */
export class Modules {
  /** By place. A folder that has no `__init__.py` has no files. */
  private readonly files = new Map<string, string[]>();
  private readonly placesByName = new Map<string, string[]>();

  constructor(paths: readonly string[]) {
    for (const path of paths) {
      const parts = placeOf(path).split('/');
      for (const [index, name] of parts.entries()) {
        const place = parts.slice(0, index + 1).join('/');
        if (this.files.has(place)) continue;
        this.files.set(place, []);
        addTo(this.placesByName, name, place);
      }
      this.files.get(placeOf(path))?.push(path);
    }
  }

  filesAt(place: string): readonly string[] {
    return this.files.get(place) ?? [];
  }

  has(place: string): boolean {
    return place === '' || this.files.has(place);
  }

  /** The places where the module would be, whether or not it is there. */
  candidates(importer: string, { level, module }: Import): string[] {
    if (level > 0) return [[...importer.split('/').slice(0, -level), ...module].join('/')];
    const [top = '', ...rest] = module;
    return (this.placesByName.get(top) ?? [])
      .filter((place) => this.isVisible(place, importer))
      .map((place) => posix.join(place, ...rest));
  }

  private isVisible(place: string, importer: string): boolean {
    const root = posix.dirname(place);
    if (root === '.') return true;
    if (/(?:^|\/)src$/.test(root)) return true;
    // Some projects keep a stray `__init__.py` at their top.
    if (this.isPackage(root) && !this.has(`${root}/manage`)) return false;
    return importer.startsWith(`${root}/`) || (this.isPackage(place) && !/(?:^|\/)tests?(?:\/|$)/.test(root));
  }

  private isPackage(place: string): boolean {
    return this.filesAt(place).some((path) => path.startsWith(`${place}/`));
  }
}
