import type { Command } from 'commander';
import { defineCommand, lazily } from '../shared/define.js';

const SQUAD = 'a registered name, a path, owner/name or a git URL';

export function defineSkills(program: Command): void {
  const skills = defineCommand(program, {
    usage: 'skills',
    summary: "List another squad's skills, or copy one and follow its updates",
    examples: ['squad-tower skills list acme/platform', 'squad-tower skills add acme/platform helm-review'],
    json: false,
  });

  defineCommand(skills, {
    usage: 'list',
    summary: "Show a squad's skills",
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
}
