import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { INetworkModule } from '@azure/msal-node';
import { expect, test } from 'vitest';
import { graphToken } from '../../../src/entrypoints/teams-bridge/sign-in.js';
import { scratchFolder } from '../../support/scratch.js';

function encoded(value: object) {
  return Buffer.from(JSON.stringify(value)).toString('base64url');
}

/** Stands in for MSAL's whole network, so nothing leaves the process. */
function setUp(lifeSeconds = 3600) {
  const state = { issued: 0, isRevoked: false, prompts: [] as string[], asked: [] as string[] };
  function answer(url: string, form = '') {
    const scopes = new URLSearchParams(form).get('scope')?.match(/ChannelMessage\S+/g) ?? [];
    state.asked.push(...scopes);
    if (url.includes('/devicecode')) {
      return { user_code: 'CODE', device_code: 'device', expires_in: 900, interval: 0, message: 'Enter CODE' };
    }
    if (state.isRevoked && form.includes('grant_type=refresh_token')) return { error: 'invalid_grant' };
    state.issued += 1;
    return {
      token_type: 'Bearer',
      scope: scopes.join(' '),
      expires_in: lifeSeconds,
      access_token: `access-${state.issued}`,
      refresh_token: 'refresh',
      id_token: `${encoded({ alg: 'none' })}.${encoded({ oid: 'user', tid: 'tenant', preferred_username: 'maintainer' })}.x`,
      client_info: encoded({ uid: 'user', utid: 'tenant' }),
    };
  }
  const networkClient: INetworkModule = {
    sendGetRequestAsync: (url) => Promise.reject(new Error(`unexpected GET ${url}`)),
    async sendPostRequestAsync(url, options) {
      const body = answer(url, options?.body);
      return { status: 'error' in body ? 400 : 200, headers: {}, body: body as never };
    },
  };
  const options = {
    env: { SQUAD_TOWER_TEAMS_CLIENT_ID: 'client', SQUAD_TOWER_TEAMS_TENANT_ID: 'tenant' },
    stateFolder: join(scratchFolder(), 'state'),
    reads: true,
    onPrompt: (message: string) => void state.prompts.push(message),
    networkClient,
  };
  return { state, options };
}

test('asks for a code once, and keeps the sign-in in a private file', async () => {
  const { state, options } = setUp();
  await graphToken(options);
  const token = await graphToken(options);
  expect(await token()).toBe('access-1');
  expect(state.prompts).toEqual(['Enter CODE']);
  const file = join(options.stateFolder, readdirSync(options.stateFolder)[0] ?? '');
  if (process.platform !== 'win32') expect(statSync(file).mode & 0o777).toBe(0o600);
  writeFileSync(file, '{ "cut');
  await expect(graphToken(options)).rejects.toThrow('delete it');
});

test('asks to read the channel only when it will', async () => {
  const { state, options } = setUp();
  await graphToken({ ...options, reads: false });
  expect(new Set(state.asked)).toEqual(new Set(['ChannelMessage.Send']));
  await graphToken(options);
  expect(state.asked).toContain('ChannelMessage.Read.All');
});

test('renews an expired token silently, and asks again once the sign-in is revoked', async () => {
  const { state, options } = setUp(1);
  const token = await graphToken(options);
  expect(await token()).toBe('access-2');
  expect(state.prompts).toHaveLength(1);
  state.isRevoked = true;
  expect(await token()).toBe('access-3');
  expect(state.prompts).toHaveLength(2);
});

test('a given token needs no sign-in, and with nothing set the message names the variables', async () => {
  const { options } = setUp();
  const token = await graphToken({ ...options, env: { SQUAD_TOWER_GRAPH_TOKEN: 'given\n' } });
  expect(await token()).toBe('given');
  await expect(graphToken({ ...options, env: {} })).rejects.toThrow('SQUAD_TOWER_TEAMS_CLIENT_ID');
});
