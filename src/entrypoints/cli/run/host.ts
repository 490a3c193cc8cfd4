import { once } from 'node:events';
import { type HostOptions, startHost } from '../../a2a-host/host.js';
import { printable } from '../../../util/text/terminal.js';
import type { CliContext } from '../context.js';
import { homeOf } from '../home.js';
import type { AgentFlags } from '../options.js';
import { agentOptionsOf } from '../options.js';
import { untilStopped } from '../stopping.js';

export async function runHost(
  context: CliContext,
  flags: Omit<HostOptions, 'agent' | 'log'> & AgentFlags,
): Promise<void> {
  await untilStopped(async (signal) => {
    const stopped = once(signal, 'abort');
    const host = await startHost(homeOf(context), {
      ...flags,
      agent: agentOptionsOf(flags),
      log: context.note,
    });
    context.print(host, ({ name, url }) => printable(`Serving ${name} over A2A at ${url}`));
    await stopped;
    await host.stop();
    context.note('Stopped. Open tasks are taken up at the next start.');
  });
}
