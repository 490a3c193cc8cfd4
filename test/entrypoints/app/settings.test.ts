import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { readAppSettings } from '../../../src/entrypoints/app/settings.js';
import { UsageError } from '../../../src/util/errors.js';
import { tower } from '../../support/cli.js';
import { scratchFolder } from '../../support/scratch.js';

const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
const pem = privateKey.export({ type: 'pkcs1', format: 'pem' }).toString();
const expectedKey = privateKey.export({ type: 'pkcs8', format: 'pem' });
const env = { APP_ID: '1', PRIVATE_KEY: pem, WEBHOOK_SECRET: 'secret' };

test('serve names everything that is missing in one line, and exits 2', async () => {
  const { exitCode, stderr } = await tower(['serve']);
  expect(stderr).toMatch(/^squad-tower: set APP_ID, PRIVATE_KEY .* and WEBHOOK_SECRET [^\n]*$/);
  expect(exitCode).toBe(2);
});

test.each([
  ['as it is', pem],
  ['in base64', Buffer.from(pem).toString('base64')],
  ['with \\n', pem.replaceAll('\n', '\\n')],
  ['on one line', pem.replaceAll('\n', ' ')],
])('the key may be given %s', (_, PRIVATE_KEY) => {
  expect(readAppSettings({ ...env, PRIVATE_KEY }, '.').privateKey).toBe(expectedKey);
});

test('a key file may have a BOM and CRLF', () => {
  const folder = scratchFolder({ 'key.pem': `\uFEFF${pem.replaceAll('\n', '\r\n')}` });
  expect(readAppSettings({ ...env, PRIVATE_KEY: '', PRIVATE_KEY_PATH: 'key.pem' }, folder).privateKey).toBe(
    expectedKey,
  );
});

test.each([
  ['set WEBHOOK_SECRET', { WEBHOOK_SECRET: ' ' }],
  ['APP_ID must be', { APP_ID: 'Iv1.abc' }],
  ['PRIVATE_KEY does not hold', { PRIVATE_KEY: pem.slice(0, 200) }],
  ['PRIVATE_KEY_PATH: there is no', { PRIVATE_KEY: '', PRIVATE_KEY_PATH: 'missing.pem' }],
  ['holds a key, not a path', { PRIVATE_KEY: '', PRIVATE_KEY_PATH: pem }],
  ['PORT must be', { PORT: '70000' }],
  ['SQUAD_TOWER_INTERVAL must be', { SQUAD_TOWER_INTERVAL: '15m' }],
  ['GITHUB_API_URL must be', { GITHUB_API_URL: 'github.example.com' }],
  ['LOG_LEVEL must be', { LOG_LEVEL: 'loud' }],
])('bad configuration: %s', (message, change) => {
  const read = () => readAppSettings({ ...env, ...change }, '.');
  expect(read).toThrow(message);
  expect(read).toThrow(UsageError);
});

test.each([
  'mysql://tower:secret@127.0.0.1/tower',
  'host=127.0.0.1 password=secret',
  'postgres://tower:12/secret@127.0.0.1/tower',
  'postgres://tower:12#secret@127.0.0.1/tower',
])('DATABASE_URL=%s is refused without being repeated', (DATABASE_URL) => {
  expect(() => readAppSettings({ ...env, DATABASE_URL }, '.')).toThrow(/^DATABASE_URL must look like (?!.*secret)/);
});

test.each(['postgresql://tower:a%2Fb@127.0.0.1:5432/tower?sslmode=verify-full', 'postgres:///tower?host=/tmp'])(
  'DATABASE_URL=%s is accepted',
  (DATABASE_URL) => {
    expect(readAppSettings({ ...env, DATABASE_URL }, '.').databaseUrl).toBe(DATABASE_URL);
  },
);
