import { type Command, InvalidArgumentError } from 'commander';
import { defineCommand, lazily } from '../shared/define.js';
import { repeated, seconds, withAgentOptions } from '../shared/options.js';

const FASTEST_POLL = 60;

function pollSeconds(text: string): number {
  if (Number(text) >= FASTEST_POLL) return seconds(text);
  throw new InvalidArgumentError(
    `Give ${FASTEST_POLL} seconds or more: Microsoft's terms restrict polling Teams, and it may throttle or suspend an app that polls.`,
  );
}

export function defineBridge(program: Command): void {
  const bridge = defineCommand(program, {
    usage: 'bridge',
    summary: 'Connect the meta-squad to a chat channel',
    examples: ['squad-tower bridge teams --once'],
    json: false,
  });

  const teams = defineCommand(bridge, {
    usage: 'teams',
    summary: 'Post summaries to a Microsoft Teams channel and, with --poll, answer mentions there',
    examples: ['squad-tower bridge teams --once', 'squad-tower bridge teams --poll 300 --sender USER_ID'],
  })
    .option(
      '--poll <seconds>',
      `also read the channel, this often (${FASTEST_POLL} or more); off by default, as Microsoft's terms restrict polling`,
      pollSeconds,
    )
    .option(
      '--sender <user-id>',
      'accept messages from this Microsoft Entra user, beside teamsConfig.allowedSenders; repeatable',
      repeated,
    )
    .option('--once', 'do one round and exit')
    .option('--repo <owner/name>', "the board's repository on GitHub (default: the clone's origin, if a token is set)");
  withAgentOptions(teams).action(lazily(async () => (await import('../run/bridge.js')).runBridge));
}
