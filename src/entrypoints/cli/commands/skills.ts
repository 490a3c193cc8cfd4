import type { Command } from 'commander';
import { defineCommand, lazily } from '../shared/define.js';

const SQUAD = 'a known squad or catalogue, a path, owner/name or a git URL';
const NAMES = 'the skills (default: all that were copied here)';
const FROM = "one skill's source, in place of the recorded one";

export function defineSkills(program: Command): void {
  const skills = defineCommand(program, {
    usage: 'skills',
    summary: 'Find, copy, update and publish skills',
    examples: ['squad-tower skills search helm chart', 'squad-tower skills add acme/platform helm-review'],
    json: false,
  });

  defineCommand(skills, {
    usage: 'search',
    summary: 'Find skills in every known squad and catalogue',
    examples: ['squad-tower skills search helm chart'],
  })
    .argument('<words...>', 'what the skill is about')
    .action(lazily(async () => (await import('../run/skills-marketplace.js')).runSearch));

  defineCommand(skills, {
    usage: 'list',
    summary: 'Show the skills of a squad or a catalogue',
    examples: ['squad-tower skills list acme/platform', 'squad-tower skills list ../platform --json'],
  })
    .argument('<squad>', SQUAD)
    .action(lazily(async () => (await import('../run/skills.js')).runList));

  defineCommand(skills, {
    usage: 'add',
    summary: 'Copy a skill into this repository, and record where it came from',
    examples: ['squad-tower skills add acme/platform helm-review'],
  })
    .argument('<squad>', SQUAD)
    .argument('<name>', "the skill's name, or its path where two have one name")
    .action(lazily(async () => (await import('../run/skills.js')).runAdd));

  defineCommand(skills, {
    usage: 'outdated',
    summary: 'Show which copied skills have changed at their source',
    examples: ['squad-tower skills outdated', 'squad-tower skills outdated --check'],
  })
    .argument('[names...]', NAMES)
    .option('--from <source>', FROM)
    .option('--check', 'exit 1 if one has changed')
    .action(lazily(async () => (await import('../run/skills-marketplace.js')).runOutdated));

  defineCommand(skills, {
    usage: 'update',
    summary: "Show the diff that brings in the source's changes and keeps your edits",
    examples: ['squad-tower skills update', 'squad-tower skills update helm-review --apply'],
  })
    .argument('[names...]', NAMES)
    .option('--from <source>', FROM)
    .option('--to <commit>', "one skill's version, such as the one that you have read (default: the newest)")
    .option('--apply', 'write the changes')
    .action(lazily(async () => (await import('../run/skills-marketplace.js')).runUpdate));

  defineCommand(skills, {
    usage: 'publish',
    summary: 'Check one of your skills, and offer it to a catalogue',
    examples: ['squad-tower skills publish helm-review --to acme/skills --apply'],
  })
    .argument('<name>', "the skill's name, or its path where two have one name")
    .option('--to <catalogue>', `${SQUAD} (default: the first of skills.catalogues)`)
    .option('--apply', 'push the branch, and on GitHub open its pull request')
    .action(lazily(async () => (await import('../run/skills-marketplace.js')).runPublish));
}
