import { posix } from 'node:path';
import { addTo } from '../../../util/collections.js';
import type { Tree } from '../checker.js';
import { isDeclaration, isJson, isManifest, isSource } from './file-kinds.js';
import { pathFrom } from './folders.js';
import { Packages } from './packages.js';
import { aliasesOf, type Project, readProjects } from './projects.js';
import { readSources, type Source } from './sources.js';

const EXTENSIONS = ['.ts', '.tsx', '.d.ts', '.js', '.jsx', '.mts', '.mjs', '.cts', '.cjs', '.json'];
const ENDINGS = ['', ...EXTENSIONS, ...EXTENSIONS.map((extension) => `/index${extension}`)];

/** What `a`, `a.js`, `a.ts` and `a/index.ts` have in common. */
const stemOf = (path: string) =>
  path.replace(/(\.d)?\.([cm]?[jt]s|[jt]sx|json)$/, '').replace(/(^|\/)index$/, '') || '.';

/**
 * Which file each import means. We decide that, not the compiler: it knows one `paths` for a whole program, no
 * `baseUrl`, and no workspace package before an install and a build.
 */
export class Modules {
  /** For each source file, the file that each of its specifiers names. Those that name none are left out. */
  readonly imports = new Map<string, Map<string, string>>();
  /** By the stem of each path that an import tried, so that a file that is gone still has its importers. */
  private readonly importers = new Map<string, string[]>();

  static async of(tree: Tree): Promise<Modules> {
    const packages = await Packages.of(tree);
    return new Modules(tree, await readSources(tree), packages, await readProjects(tree, packages));
  }

  private constructor(
    readonly tree: Tree,
    readonly sources: ReadonlyMap<string, Source>,
    readonly packages: Packages,
    readonly projectOf: (path: string) => Project,
  ) {
    for (const [path, { specifiers }] of sources) {
      const resolved = new Map<string, string>();
      const project = projectOf(path);
      for (const specifier of specifiers) {
        for (const place of this.placesOf(specifier, path, project)) {
          addTo(this.importers, stemOf(place), path);
          const file = this.fileAt(place);
          if (!file) continue;
          resolved.set(specifier, file);
          break;
        }
      }
      this.imports.set(path, resolved);
    }
  }

  /** Whether the file can matter to others that do not import it. */
  isGlobal(path: string): boolean {
    const source = this.sources.get(path);
    return !!source && (source.augments || (isDeclaration(path) && !/^(import|export) (?!as )/m.test(source.text)));
  }

  /** The paths, and the files that import them, directly or not. A `package.json` stands for all in its folder. */
  withImporters(paths: readonly string[]): Set<string> {
    const found = new Set(paths);
    for (const folder of paths.filter(isManifest).map((path) => `${posix.dirname(path)}/`)) {
      // The root's changes with each new dependency, and it is seldom imported.
      if (folder === './') continue;
      for (const [stem, importers] of this.importers) {
        if (stem.startsWith(folder)) for (const path of importers) if (!path.startsWith(folder)) found.add(path);
      }
    }
    for (const path of found) for (const importer of this.importers.get(stemOf(path)) ?? []) found.add(importer);
    return found;
  }

  /** The paths, and the code and JSON that they import, directly or not. */
  withImported(paths: readonly string[]): Set<string> {
    const found = new Set(paths);
    for (const path of found) for (const file of this.imports.get(path)?.values() ?? []) found.add(file);
    return new Set([...found].filter((path) => isSource(path) || isJson(path)));
  }

  private placesOf(specifier: string, importer: string, project: Project): string[] {
    // Bundlers take `./a.svg?url`.
    const name = specifier.replace(/\?.*/, '');
    const places = /^\.\.?(\/|$)/.test(name)
      ? [pathFrom(posix.dirname(importer), name)]
      : [...aliasesOf(name, project), ...this.packages.locate(name, importer)];
    const isFolder = /(^|\/)\.{0,2}$/.test(name);
    return places.flatMap((place) => [isFolder ? pathFrom(place, 'index') : place, ...this.packages.entriesIn(place)]);
  }

  private fileAt(place: string): string | undefined {
    const [, stem, kind = ''] = /^(.*)\.([cm]?)jsx?$/.exec(place) ?? [];
    const typed = stem ? [`${stem}.${kind}ts`, `${stem}.tsx`, `${stem}.d.${kind}ts`] : [];
    const exists = (path: string) => this.tree.files.has(path);
    // A script or a LICENSE without an extension must not hide `name.ts`.
    const ending = ENDINGS.find((one) => (one || posix.extname(place)) && exists(place + one));
    return typed.find(exists) ?? (ending === undefined ? undefined : place + ending);
  }
}
