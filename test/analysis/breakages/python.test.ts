import { describe, expect, it } from 'vitest';
import { python } from '../../../src/analysis/breakages/python/checker.js';
import { errorsIn, race } from '../../support/race.js';

const PRICE = 'def price():\n    return 1\n';

describe('the Python checker', () => {
  it('finds undefined and redefined names', async () => {
    expect(await errorsIn(python, { 'a.py': `${PRICE}${PRICE}pytest.skip()\nx = {'k': 1, 'k': 2}\n` })).toEqual([
      "a.py:6 Dictionary key literal `'k'` repeated",
      'a.py:5 Undefined name `pytest`',
      'a.py:3 Redefinition of unused `price` from line 1',
    ]);
  });

  it('does not count an old error again when both changes repeat or move it', async () => {
    const file = (uses: number) => ({ 'a.py': `${'_("a")\n'.repeat(uses)}${PRICE}${PRICE}` });
    expect(await race(python, file(1), file(2), file(2), file(3))).toEqual([]);
    expect(await errorsIn(python, file(3))).toHaveLength(2);
  });

  it.each([
    ['', 'tests/test_a.py', 'shop.cart'],
    ['src/', 'tests/test_a.py', 'shop.cart'],
    ['services/api/', 'tools/a.py', 'shop.cart'],
    ['src/', 'src/shop/a.py', '.cart'],
    ['src/', 'src/shop/x/y/a.py', '...cart'],
  ])('finds a removed name and a removed module under "%s" from %s', async (root, user, module) => {
    const cart = `${root}shop/cart.py`;
    const base = { [`${root}shop/__init__.py`]: '', [cart]: PRICE };
    const use = { [user]: `import os\nfrom ${module} import (  # price\n    price as cost,\n)\n` };
    expect(await race(python, base, use, { [cart]: 'def total():\n    price = 1\n    return price\n' })).toEqual([
      `${user}:3 Cannot import \`price\` from \`${module}\`, which does not define it`,
    ]);
    expect(await race(python, base, use, { [cart]: null })).toEqual([`${user}:3 No module named \`${module}\``]);
  });

  it.each(['import os, shop.cart as c', 'from shop import cart', 'from . import cart', 'from .cart import *'])(
    'finds a removed module under an unchanged `%s`',
    async (line) => {
      const files = { 'shop/__init__.py': '', 'shop/a.py': `def f():\n    yield\n${line}\n` };
      expect(await errorsIn(python, files, ['shop/cart.py'])).toEqual([expect.stringMatching(/^shop\/a.py:3 .*cart/)]);
    },
  );

  it('knows `__path__`, and the top of a Django project that is also a package', async () => {
    const files = { 'web/__init__.py': 'print(__path__)', 'web/manage.py': 'import shop', 'web/shop/__init__.py': '' };
    expect(await errorsIn(python, files)).toEqual([]);
  });

  it('follows star imports, also in a circle', async () => {
    const files = { 'p/__init__.py': 'from .a import *', 'p/a.py': 'from p import *', 'u.py': 'from p import price' };
    expect(await errorsIn(python, files, ['p/a.py'])).toEqual([expect.stringMatching(/^u.py:1 Cannot import `price`/)]);
  });

  it.each([
    ['a re-export', { 'shop/cart.py': 'from .money import price\n' }],
    ['a star import', { 'shop/cart.py': 'from shop.money import *\n' }],
    ['a star import from outside', { 'shop/cart.py': 'from elsewhere import *\n' }],
    ['__getattr__', { 'shop/cart.py': 'def __getattr__(name):\n    return 1\n' }],
    ['globals()', { 'shop/cart.py': 'globals().update(dict())\n' }],
    ['a condition', { 'shop/cart.py': 'import os\nif os.name:\n    with open("a") as (a, price):\n        pass\n' }],
    ['a global statement', { 'shop/cart.py': 'def start():\n    global price\n    price = 1\n' }],
    ['a package', { 'shop/cart.py': null, 'shop/cart/__init__.py': PRICE }],
    ['a submodule', { 'shop/cart.py': null, 'shop/cart/price.py': '' }],
    ['compiled code', { 'shop/cart.py': null, 'shop/cart.pyx': '' }],
    ['an alias', { 'shop/cart.py': null, 'shop/__init__.py': 'import sys\nsys.modules["shop.cart"] = sys\n' }],
    ['a src layout', { 'shop/cart.py': null, 'src/shop/cart.py': PRICE }],
    ['a file saved on Windows', { 'shop/cart.py': `\uFEFF${PRICE.replaceAll('\n', '\r\n')}` }],
  ])('accepts a name that now comes from %s', async (_, change) => {
    const base = { 'shop/__init__.py': '', 'shop/cart.py': PRICE, 'shop/money.py': PRICE };
    expect(await race(python, base, change, { 'a.py': 'from shop.cart import price\n' })).toEqual([]);
  });

  it.each([
    'try:\n    from cart import price\nexcept ImportError:\n    price = None\n',
    'import pytest\nwith pytest.raises(ModuleNotFoundError):\n    import cart\n',
    '"""\nfrom cart import price\n"""\n',
  ])('accepts an import that may fail or never runs: %j', async (text) => {
    expect(await race(python, { 'cart.py': PRICE }, { 'cart.py': null }, { 'a.py': text })).toEqual([]);
  });

  const shop = { 'shop/__init__.py': '', 'shop/cart.py': PRICE };
  it.each([
    'from shop import cart\ncart.price()',
    'from . import cart as c\nprint(c.price().real)',
    'import shop.cart\nshop.cart.price()',
    'import os, shop.cart as c\nx = f"{c.price()}"',
  ])('finds a removed name in %j', async (text) => {
    expect(await race(python, shop, { 'shop/cart.py': '' }, { 'shop/a.py': text })).toEqual([
      expect.stringMatching(/^shop\/a.py:2 Module `\w*.cart` does not define `price`$/),
    ]);
  });

  it.each([
    'cart.price = 1',
    'def f(cart):\n    cart.price()',
    'if hasattr(cart, "price"):\n    cart.price()',
    'try:\n    cart.price()\nexcept AttributeError:\n    pass',
    'print(cart.__file__, str.cart.price)',
  ])('accepts what may not read the module: %j', async (text) => {
    expect(await race(python, shop, { 'shop/cart.py': '' }, { 'a.py': `from shop import cart\n${text}\n` })).toEqual(
      [],
    );
  });

  it('accepts an object that moves into a module of its name', async () => {
    const moved = { 'shop/__init__.py': 'from .conf import conf\n', 'shop/conf.py': 'conf = object()\n' };
    const use = { 'a.py': 'from shop import conf\nconf.port\n' };
    expect(await race(python, { 'shop/__init__.py': 'conf = object()\n' }, moved, use)).toEqual([]);
  });

  it("does not take a file for a third party's module of the same name", async () => {
    const use = { 'shop/a.py': 'from redis import Redis\n' };
    expect(await race(python, {}, { 'redis/conf.py': '' }, use)).toEqual([]);
    const base = { 'shop/__init__.py': '', 'shop/redis.py': 'Redis = 1', 'scripts/redis.py': 'Redis = 1' };
    expect(await race(python, base, { 'shop/redis.py': null, 'scripts/redis.py': null }, use)).toEqual([]);
  });
});
