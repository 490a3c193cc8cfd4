import { posix } from 'node:path';
import { assignmentsOf } from '../python/syntax.js';
import { remembered } from '../sources.js';
import type { Revision } from './graph.js';

const FIELDS = ['revision', 'down_revision', 'branch_labels', 'dependencies', 'replaces'];

const fieldsOf = remembered((text) => {
  // Django's operations are nearly all of a file, and usually its end.
  const cut = text.search(/^[ \t]+operations = /m);
  return assignmentsOf(
    cut < 0 || /\b(?:dependencies|replaces) =/.test(text.slice(cut)) ? text : text.slice(0, cut),
    FIELDS,
  );
});

export function alembicRevisions(sources: ReadonlyMap<string, string>): Revision[] {
  return [...sources].flatMap(([path, text]) => {
    const fields = fieldsOf(text);
    const id = fields.get('revision')?.strings[0]?.[0];
    const down = fields.get('down_revision');
    if (!id || !down) return [];
    const ownBranch = Boolean(fields.get('branch_labels')?.strings.length);
    return [{ id, path, line: down.line, parents: down.strings.flat(), ownBranch }];
  });
}

export function djangoRevisions(folder: string, sources: ReadonlyMap<string, string>): Revision[] {
  const files = [...sources].flatMap(([path, text]) => {
    const id = posix.basename(path, '.py');
    if (/^[_~]/.test(id) || !/^class Migration\b/m.test(text)) return [];
    const fields = fieldsOf(text);
    const { line = null, strings: needs = [] } = fields.get('dependencies') ?? {};
    return [{ id, path, line, needs, replaces: fields.get('replaces')?.strings ?? [] }];
  });
  const squashedInto = new Map(files.flatMap(({ id, replaces }) => replaces.map(([, old]) => [old, id] as const)));
  const ids = new Set([...files.map(({ id }) => id), ...squashedInto.keys()]);

  // An app may have another label than its folder's name: it is then the label under which its files name each other.
  const votes = new Map<string | undefined, number>();
  for (const { id, needs } of files)
    for (const [app, name] of needs) if (name !== id && ids.has(name)) votes.set(app, (votes.get(app) ?? 0) + 1);
  const usual = posix.basename(posix.dirname(folder));
  const label = votes.has(usual) ? usual : ([...votes].sort((a, b) => b[1] - a[1])[0]?.[0] ?? usual);

  const revisions = files
    .filter(({ id }) => !squashedInto.has(id))
    .map(({ id, path, line, needs }) => {
      const parents = needs.flatMap(([app, name]) => (app === label && name ? [squashedInto.get(name) ?? name] : []));
      return { id, path, line, parents, ownBranch: false };
    });
  // South and other tools also have a class of this name, and order by number alone.
  return squashedInto.size > 0 || revisions.some(({ parents }) => parents.length > 0) ? revisions : [];
}
