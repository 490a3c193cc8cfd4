import { z } from 'zod';
import { orBlank } from '../../data-files/shape.js';

export const login = z
  .string()
  .regex(/^[\w-]+(?:\[bot\])?$/, 'write the login without @, such as Copilot or "claude[bot]"');

export const agentsSection = z
  .strictObject({
    trusted: orBlank(z.array(login).default([])).describe(
      'Agents that act as a bot, by login: `Copilot`, or an App as `name[bot]`. They may open issues for the backlog, file requests, claim work and be assigned.',
    ),
    mayOverride: z
      .boolean()
      .default(false)
      .describe('Whether `tower:override` counts when a trusted agent applies it.'),
    mayLand: z.boolean().default(false).describe('Whether a trusted agent may ask for a pull request to be landed.'),
  })
  .describe('Which coding agents are not outsiders. GitHub gives a bot no access as a collaborator.');
