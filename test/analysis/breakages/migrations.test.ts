import { describe, expect, it } from 'vitest';
import { migrations } from '../../../src/analysis/breakages/migrations/checker.js';
import { errorsIn, race } from '../../support/race.js';

describe('numbered migrations', () => {
  const filesOf = (folder: string, names: string) =>
    Object.fromEntries(names.split(' ').map((name) => [`${folder}/${name}`, '']));

  it.each([
    ['migrations', '002_a.sql', '2_b.sql'],
    ['db', '002-a.sql', '002-b.sql'],
    ['db/migrate', '002_a.rb', '002_b.rb'],
    ['db/migrate', '20240101000000_a.rb', '20240101000000_b.rb'],
    ['resources/flyway', 'V2.1__a.sql U2.1__a.sql', 'V2_1__b.sql'],
    ['migrations', '02_a.up.sql 02_a.down.sql', '02_b.up.sql 02_b.down.sql'],
    ['migrations', '02_a/up.sql 02_a/down.sql', '02_b/up.sql 02_b/down.sql'],
    ['shop/migrations', '0002_a.py', '0002_b.py'],
  ])('finds one number taken twice in %s: %s and %s', async (folder, one, other) => {
    expect(await race(migrations, {}, filesOf(folder, one), filesOf(folder, other))).toEqual([
      expect.stringMatching(/b[./].* Migration number [\d.]+ is also taken by `.*a[./]/),
    ]);
  });

  it.each([
    ['migrations', '002_a.sql', '003_b.sql'],
    ['migrations', 'V2_1__a.sql', 'V2_2__b.sql'],
    ['migrations', '002_a_up.sql', '002_a_down.sql'],
    ['migrations', '002_a.mysql.sql', '002_a.postgres.sql'],
    ['migrations', 'mysql/002_a.sql', 'postgres/002_b.sql'],
    ['migrations', '20240105_a.sql', '20240105_b.sql'],
    ['migrations', '2024_01_05_000000_a.php', '2024_01_05_000000_b.php'],
    ['migrations', '002_a.sql', '002_notes.md'],
    ['examples', '02_a.sql', '02_b.sql'],
  ])('accepts in %s: %s and %s', async (folder, one, other) => {
    expect(await race(migrations, {}, filesOf(folder, one), filesOf(folder, other))).toEqual([]);
  });

  it('leaves a folder alone where numbers are shared as a habit', async () => {
    const base = filesOf('sql', '10_a.sql 10_b.sql 20_a.sql 20_b.sql');
    expect(await race(migrations, base, filesOf('sql', '30_a.sql'), filesOf('sql', '30_b.sql'))).toEqual([]);
  });
});

describe('Alembic', () => {
  const revision = (id: string, down: string, more = '') => ({
    [`alembic/versions/${id}_x.py`]: `"""revision = 'no'"""\nrevision: str = "${id}"\ndown_revision: Union[str, None] = ${down}\n${more}`,
  });
  const base = revision('a', 'None');
  const forked = { ...base, ...revision('b', "'a'"), ...revision('c', "'a'") };

  it('finds two heads', async () => {
    expect(await race(migrations, base, revision('b', "'a'"), revision('c', "'a'"))).toEqual([
      'alembic/versions/c_x.py:3 Alembic has two heads: `c` and `b` both follow `a`. Make one follow the other, or add a merge migration.',
    ]);
  });

  it('understands merge revisions, and finds two of them', async () => {
    const merge = (id: string) => revision(id, "(\n  'b',  # 'x'\n  'c',\n)");
    expect(await errorsIn(migrations, { ...forked, ...merge('d') })).toEqual([]);
    expect(await race(migrations, forked, merge('d'), merge('e'))).toHaveLength(1);
  });

  it('accepts heads that the base had, and labelled branches', async () => {
    expect(await race(migrations, forked, revision('d', "'b'"), revision('e', "'c'"))).toEqual([]);
    expect(await race(migrations, base, revision('b', "'a'"), revision('c', "'a'", "branch_labels = ('x',)"))).toEqual(
      [],
    );
  });

  it('finds a parent that is gone, and an id taken twice', async () => {
    expect(await race(migrations, base, { 'alembic/versions/a_x.py': null }, revision('b', "'a'"))).toEqual([
      'alembic/versions/b_x.py:3 This migration follows `a`, which does not exist.',
    ]);
    const twin = { 'alembic/versions/b_y.py': "revision = 'b'\ndown_revision = 'a'" };
    expect(await race(migrations, base, revision('b', "'a'"), twin)).toEqual([expect.stringContaining('also defined')]);
  });
});

describe.each(['shop', 'another_label'])('Django, in an app labelled %s', (app) => {
  const pairs = (names: string[]) => names.map((name) => `("${app}", "${name}"), `).join('');
  const migration = (name: string, parents: string[], replaces: string[] = []) => ({
    [`shop/migrations/${name}.py`]: `class Migration(migrations.Migration):
    dependencies = [swappable_dependency(settings.USER), ${pairs(parents)}("auth", "0012_x")]
    replaces = [${pairs(replaces)}]
    operations = []\n`,
  });
  const base = { ...migration('0001_initial', []), ...migration('0002_a', ['0001_initial']) };

  it.each(['0003_c', '0004_c'])('finds two leaves, one being %s', async (name) => {
    expect(await race(migrations, base, migration('0003_b', ['0002_a']), migration(name, ['0002_a']))).toEqual([
      expect.stringContaining(`${name}.py:2 Django has two leaf migrations: \`${name}\` and \`0003_b\``),
    ]);
  });

  it('accepts one number twice once merged, and a squash beside a new migration', async () => {
    const [b, c] = [migration('0003_b', ['0002_a']), migration('0003_c', ['0002_a'])];
    expect(await errorsIn(migrations, { ...base, ...b, ...c, ...migration('0004_m', ['0003_b', '0003_c']) })).toEqual(
      [],
    );
    expect(
      await errorsIn(migrations, { ...base, ...b, ...migration('0001_s', [], ['0001_initial', '0002_a']) }),
    ).toEqual([]);
  });
});

it('does not claim to read ordinary code that is near migrations, or the versions of an API', () => {
  const paths = ['internal/migrate/run.go', 'api/versions/v2.ts', 'db/migrate/2_a.rb', 'migrations/2_a/up.sql'];
  expect(paths.map((path) => migrations.covers(path))).toEqual([false, false, true, true]);
});
