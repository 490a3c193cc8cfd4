import { z } from 'zod';
import { unique } from '../../util/collections.js';
import type { Files } from '../../util/files.js';
import { errorsIn, type Problem } from '../../util/problem.js';
import { parseJson, readDataFile } from '../../platform/data-files/data-file.js';
import { likelyMeant, sameName } from '../../util/text/words.js';
import { ANY_MACHINE, MOST_MINUTES, QUEUE_FOLDER, type Task } from './task.js';

export const SETTINGS_FILE = `${QUEUE_FOLDER}/config.json`;
export const SQUAD_SETTINGS_FILE = '.squad/config.json';

export interface TaskSettings {
  /** Also false while the settings have an error. */
  enabled: boolean;
  pollSeconds: number;
  aliases: string[];
  maxConcurrent: number;
  timeoutMinutes: number;
  allowList: string[];
  branch?: string;
  /** Where to change them. */
  file: string;
  problems: Problem[];
}

export interface Machine {
  name: string;
  /** In lower case, without `ANY`. */
  answersTo: string[];
}

const names = z.preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(z.string()).nullish());
const section = z.looseObject({
  enabled: z.boolean().nullish(),
  poll_interval_seconds: z.number().positive().max(86_400).nullish(),
  this_machine_aliases: names.optional(),
  this_machine: names.optional(),
  max_concurrent_tasks: z.int().min(1).nullish(),
  task_timeout_minutes: z.number().positive().max(MOST_MINUTES).nullish(),
  command_whitelist_patterns: z.array(z.string()).nullish(),
  command_whitelist: z.array(z.string()).nullish(),
  queue_branch: z.string().min(1).nullish(),
});
type Section = z.infer<typeof section>;
const squadSettings = z.object({ cross_machine: section.nullish() });

/** Where both files give a setting, the queue's own wins. Allow-lists are never joined across files. */
export async function readTaskSettings(files: Files): Promise<TaskSettings> {
  const [ownFile, squadFile] = await Promise.all([
    readDataFile(files, SETTINGS_FILE, parseJson, section),
    readDataFile(files, SQUAD_SETTINGS_FILE, parseJson, squadSettings),
  ]);
  const own = ownFile?.value ?? {};
  const squad = squadFile?.value?.cross_machine ?? {};
  const problems = [
    ...(ownFile?.problems ?? []),
    ...(squadFile?.problems ?? []),
    ...misspelt(SETTINGS_FILE, own),
    ...misspelt(SQUAD_SETTINGS_FILE, squad),
  ];
  const usable = errorsIn(problems).length === 0;
  const switchedOffBySquad = squad.enabled === false && typeof own.enabled !== 'boolean';
  return {
    enabled: usable && (own.enabled ?? squad.enabled ?? true),
    pollSeconds: own.poll_interval_seconds ?? squad.poll_interval_seconds ?? 300,
    aliases: aliasesIn(own) ?? aliasesIn(squad) ?? [],
    maxConcurrent: own.max_concurrent_tasks ?? squad.max_concurrent_tasks ?? 2,
    timeoutMinutes: own.task_timeout_minutes ?? squad.task_timeout_minutes ?? 60,
    allowList: usable ? (allowListIn(own) ?? allowListIn(squad) ?? []) : [],
    branch: own.queue_branch ?? squad.queue_branch ?? undefined,
    file: switchedOffBySquad || (!ownFile && squadFile?.value?.cross_machine) ? SQUAD_SETTINGS_FILE : SETTINGS_FILE,
    problems,
  };
}

function aliasesIn({ this_machine_aliases: many, this_machine: one }: Section): string[] | undefined {
  const aliases = [...(many ?? []), ...(one ?? [])].map((alias) => alias.trim()).filter(Boolean);
  return aliases.length > 0 ? unique(aliases) : undefined;
}

/** An entry of `command_whitelist` is a command and its script, to which a task adds arguments. */
function allowListIn({
  command_whitelist_patterns: patterns,
  command_whitelist: commands,
}: Section): string[] | undefined {
  if (!patterns && !commands) return undefined;
  const widened = (commands ?? [])
    .map((command) => command.trim())
    .filter(Boolean)
    .flatMap((command) => (command.endsWith('*') ? [command] : [command, `${command} *`]));
  return unique([...(patterns ?? []), ...widened]);
}

/** Other tools keep keys of their own here, so only a near miss is pointed out. */
function misspelt(file: string, values: Section): Problem[] {
  const known = Object.keys(section.shape);
  return Object.keys(values).flatMap((key): Problem[] => {
    const meant = known.includes(key) ? undefined : likelyMeant(key, known);
    return meant ? [{ severity: 'warning', file, message: `"${key}" is ignored; did you mean "${meant}"?` }] : [];
  });
}

/**
 * Every clone shares the aliases, so they count only on a host whose own name is among them, and not one under which
 * a machine has sent or run one of `tasks`. A machine that is given its name answers to that alone.
 */
export function machineNames(
  { aliases }: Pick<TaskSettings, 'aliases'>,
  { machine, hostname }: { machine?: string; hostname: string },
  tasks: readonly Pick<Task, 'sourceMachine' | 'executingMachine'>[] = [],
): Machine {
  const own = [hostname, hostname.replace(/\..*/, '')];
  const isListed = aliases.some((alias) => own.some((name) => sameName(name, alias)));
  const inUse = tasks.flatMap((task) => [task.sourceMachine ?? '', task.executingMachine ?? '']);
  const ours = isListed ? aliases.filter((alias) => !inUse.some((name) => sameName(name, alias))) : [];
  const all = machine ? [machine] : [...own, ...ours];
  return { name: machine || hostname, answersTo: unique(all.map((name) => name.toLowerCase())) };
}

export function isFor(task: Pick<Task, 'target'>, machine: Machine): boolean {
  return [ANY_MACHINE, ...machine.answersTo].some((name) => sameName(name, task.target));
}
