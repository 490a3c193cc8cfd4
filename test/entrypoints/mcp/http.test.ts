import { once } from 'node:events';
import { request } from 'node:http';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { tower } from '../../support/cli.js';
import { scratchFolder } from '../../support/scratch.js';
import { serveHttp } from './connect.js';

async function statusOf(url: URL, headers = {}) {
  const json = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  const sent = request(url, { method: 'POST', headers: { ...json, ...headers } });
  const [response] = await once(sent.end('{"jsonrpc":"2.0","id":1,"method":"ping"}'), 'response');
  return response.resume().statusCode;
}

test('the token, Host, Origin and path are checked', async () => {
  const token = 'a-token-of-some-length';
  const url = await serveHttp(scratchFolder(), { SQUAD_TOWER_MCP_TOKEN: token });
  const authorization = `Bearer ${token}`;
  expect(await statusOf(url, { authorization })).toBe(200);
  expect(await statusOf(url)).toBe(401);
  expect(await statusOf(url, { authorization: 'Bearer wrong' })).toBe(401);
  expect(await statusOf(url, { authorization, host: 'other.example' })).toBe(403);
  expect(await statusOf(url, { authorization, origin: 'https://other.example' })).toBe(403);
  expect(await statusOf(new URL('/', url), { authorization })).toBe(404);
  const second = await tower(['mcp', '--http', '--port', url.port]);
  expect(second).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('another --port') });
});

test.each([
  [['--http', '--host', '0.0.0.0'], 'SQUAD_TOWER_MCP_TOKEN'],
  [['--port', '0'], 'need --http'],
])('mcp %j is refused', async (flags, advice) => {
  expect(await tower(['mcp', ...flags])).toMatchObject({
    exitCode: 2,
    stdout: '',
    stderr: expect.stringContaining(advice),
  });
});

// The kit does not start on Node 20. Its other scenarios need its own sample tools, prompts and resources.
test.skipIf(Number.parseInt(process.versions.node, 10) < 22)('the official conformance kit passes', async () => {
  const url = await serveHttp(scratchFolder());
  for (const scenario of ['server-initialize', 'ping', 'tools-list', 'dns-rebinding-protection']) {
    const { stdout } = await execa('conformance', ['server', '--url', url.href, '--scenario', scenario], {
      preferLocal: true,
      cwd: scratchFolder(),
      localDir: import.meta.dirname,
    });
    expect(stdout).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed/);
  }
});
