import { messageOf, UsageError } from '../../util/errors.js';
import { readFolder, signalFolder } from '../../cross-squad/signals/folder.js';
import { sendSignal } from '../../cross-squad/signals/send.js';
import {
  everyTeamBut,
  findTeam,
  lookUp,
  type SignalTeam,
  type TeamDirectory,
} from '../../cross-squad/signals/teams.js';
import { EVERY_TEAM } from '../../cross-squad/signals/types.js';
import { listOf, sameName, shorten } from '../../util/text/words.js';
import type { Waiting } from './state.js';

const LONGEST_SUBJECT = 80;

/** The team may have read and archived it while the bridge was down; the sender's copy then still tells. */
function wasDelivered({ meta }: TeamDirectory, team: SignalTeam, body: string): boolean {
  const folders = [
    signalFolder(team.location, 'inbox'),
    signalFolder(team.location, 'archive'),
    signalFolder(meta.location, 'outbox'),
  ];
  return folders.some((folder) =>
    readFolder(folder).stored.some(({ signal }) => signal.to === team.id && signal.body === body),
  );
}

/** People say "the UI team" of `ui-team`, and "the data platform team" of `data-platform`. */
function teamCalled(directory: TeamDirectory, name: string): SignalTeam {
  const bare = (text: string): string => text.replace(/[ _-](?:team|squad)$/i, '').replace(/[ _-]/g, '');
  const [only, another] = directory.teams.filter((team) => sameName(bare(team.name), bare(name)));
  return lookUp(directory.teams, name) ?? (only && !another ? only : findTeam(directory, name));
}

/** Gives the reply for the thread. The body names the message, so doing it again after a crash sends nothing twice. */
export async function deliverDirective(
  directory: TeamDirectory,
  { team: name, text }: { team: string; text: string },
  { id, from }: Pick<Waiting, 'id' | 'from'>,
): Promise<string> {
  const teams = sameName(name, EVERY_TEAM) ? everyTeamBut(directory, directory.meta) : [teamCalled(directory, name)];
  if (teams.length === 0) throw new UsageError('there is no active team to tell');
  const subject = shorten(text.replace(/\s+/g, ' '), LONGEST_SUBJECT);
  const body = `${text}\n\nFrom ${from.name} (${from.id}) in Teams, message ${id}.`;
  const warnings: string[] = [];
  const reached: string[] = [];
  for (const team of teams) {
    try {
      if (!wasDelivered(directory, team, body)) {
        const draft = { from: directory.meta.id, to: team.id, type: 'directive', subject, body };
        warnings.push(...(await sendSignal(directory, draft)).warnings);
      }
      reached.push(team.name);
    } catch (error) {
      if (teams.length === 1) throw error;
      warnings.push(`${team.name} was not reached: ${messageOf(error)}`);
    }
  }
  const outcome = reached.length > 0 ? `The directive is in the inbox of ${listOf(reached)}.` : 'No team was reached.';
  return [outcome, ...warnings].join('\n');
}
