import type { Command } from 'commander';
import { defineCommand, lazily } from '../shared/define.js';
import { seconds, withAgentOptions } from '../shared/options.js';

export function defineRequests(program: Command): void {
  const requests = defineCommand(program, {
    usage: 'requests',
    summary: 'Follow the requests that you sent, or answer those that this squad got',
    examples: ['squad-tower requests', 'squad-tower requests wait ID', 'squad-tower requests work --once'],
    json: false,
  });

  defineCommand(requests, {
    usage: 'list',
    summary: 'List the requests that were sent from this machine',
    examples: ['squad-tower requests list --json'],
    isDefault: true,
  }).action(lazily(async () => (await import('../run/requests.js')).runList));

  defineCommand(requests, {
    usage: 'show <id>',
    summary: "Show a request's state and its answer",
    examples: ['squad-tower requests show ID'],
  }).action(lazily(async () => (await import('../run/requests.js')).runShow));

  defineCommand(requests, {
    usage: 'wait <id>',
    summary: 'Wait for a request to end, and print only its answer',
    examples: ['squad-tower requests wait ID --timeout 600'],
  })
    .option('--timeout <seconds>', 'give up after this long; the request stays open', seconds)
    .action(lazily(async () => (await import('../run/requests.js')).runWait));

  defineCommand(requests, {
    usage: 'cancel <id>',
    summary: 'Withdraw a request',
    examples: ['squad-tower requests cancel ID'],
  }).action(lazily(async () => (await import('../run/requests.js')).runCancel));

  const work = defineCommand(requests, {
    usage: 'work',
    summary: "Answer this squad's file and issue requests with its agent",
    examples: ['squad-tower requests work', 'squad-tower requests work --once --idle-timeout 120'],
  })
    .option('--once', 'stop when nothing is left')
    .option('--interval <seconds>', 'pause this long between looks (default: 30)', seconds);
  withAgentOptions(work).action(lazily(async () => (await import('../run/requests-work.js')).runWork));
}
