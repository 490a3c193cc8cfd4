import pMap from 'p-map';
import type { Config } from '../../platform/config/schema.js';
import { unique } from '../../util/collections.js';
import { messageOf } from '../../util/errors.js';
import { GITHUB_TEXT_BYTES } from '../../util/text/markdown.js';
import { safeUrl } from '../squads/address.js';
import type { Squad } from '../types.js';
import { describeNews, digestsOf } from './digest.js';
import { type NewsItem, readFeed } from './feeds.js';
import { judge } from './judge.js';
import { type Concerns, type Match, matchItem } from './match.js';
import type { Round, WatchFinding } from './types.js';
import { mayBeNamedIn, type Watched } from './watched.js';

const MOST_IN_DIGEST = 50;
const MOST_JUDGED = 10;
/** The rest of an issue is for its marker. */
const DIGEST_BYTES = GITHUB_TEXT_BYTES - 5000;

interface Matched {
  item: NewsItem;
  matches: Match[];
}

async function readFeeds(feeds: readonly string[], { report, signal }: Round): Promise<NewsItem[]> {
  async function read(address: string): Promise<NewsItem[]> {
    try {
      const items = await readFeed(address, signal);
      report.read.feeds += 1;
      return items;
    } catch (error) {
      report.problems.push({ source: safeUrl(address), message: `The feed was not read: ${messageOf(error)}` });
      return [];
    }
  }
  return (await pMap(unique(feeds), read, { concurrency: 4 })).flat();
}

/** Our own interests are those of the configuration in use, and count even if our default branch could not be read. */
function concernsOf(squads: readonly Watched[], own: Squad, interests: readonly string[]): Concerns[] {
  const read = squads.map(({ squad, isOwn, settings, stack, declared, scan }) => ({
    squad: squad.name,
    interests: isOwn ? interests : settings.config.watch.interests,
    stack,
    declared,
    installed: scan.installed,
  }));
  if (squads.some(({ isOwn }) => isOwn)) return read;
  return [{ squad: own.name, interests, stack: [], declared: [], installed: [] }, ...read];
}

/** The best first. An item that two feeds carry counts once. */
function matchNew(items: readonly NewsItem[], seen: Set<string>, concerns: readonly Concerns[]): Matched[] {
  const matched: Matched[] = [];
  for (const item of items) {
    if (item.keys.some((key) => seen.has(key))) continue;
    const matches = concerns.flatMap((each) => matchItem(item, each) ?? []);
    if (matches.length === 0) continue;
    for (const key of item.keys) seen.add(key);
    matched.push({ item, matches });
  }
  const weightOf = ({ matches }: Matched): number => matches.reduce((sum, { weight }) => sum + weight, 0);
  return matched.sort((a, b) => weightOf(b) - weightOf(a));
}

function findingOf({ item, matches }: Matched, judgement: string | undefined): WatchFinding {
  const { keys, source, title, url } = item;
  const affects = matches.map(({ squad, path, package: name, version, reason }) => ({
    squad,
    path,
    package: name,
    version,
    reason,
  }));
  return { kind: 'news', id: keys[0] ?? '', source, title, url, affects, request: null, judgement };
}

export async function watchNews(
  own: Squad,
  squads: readonly Watched[],
  config: Config['watch'],
  round: Round,
): Promise<void> {
  const { report, dryRun } = round;
  const items = await readFeeds(config.feeds, round);
  if (items.length === 0) return;
  const digests = await digestsOf(own, round);
  const nameable = squads.filter((each) => !digests.place || mayBeNamedIn(each, digests.place));
  const matched = matchNew(items, new Set(await digests.seen()), concernsOf(nameable, own, config.interests));
  if (matched.length === 0) return;

  const judging = config.judge && !dryRun ? judge(matched.slice(0, MOST_JUDGED), round) : undefined;
  const verdicts = await judging?.catch((error: unknown) => {
    report.problems.push({
      source: 'the agent',
      message: `The news was not judged, so all is listed: ${messageOf(error)}`,
    });
  });
  round.signal?.throwIfAborted();
  const news: WatchFinding[] = [];
  const dealtWith: string[] = [];
  let room = DIGEST_BYTES;
  for (const [index, each] of matched.entries()) {
    const verdict = verdicts?.get(index);
    const finding = findingOf(each, verdict?.why);
    if (verdict?.matters !== false) {
      room -= Buffer.byteLength(describeNews(finding)) + 2;
      // What does not fit is not recorded, so the next digest has it.
      if (room < 0 || news.length === MOST_IN_DIGEST) break;
      news.push(finding);
    }
    dealtWith.push(...each.item.keys);
  }
  report.findings.push(...news);
  const request = dryRun ? null : await digests.save(news, dealtWith);
  for (const finding of news) finding.request = request;
}
