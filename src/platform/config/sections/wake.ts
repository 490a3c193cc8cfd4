import { z } from 'zod';
import { orBlank } from '../../data-files/shape.js';
import { login } from './agents.js';

const rule = z
  .strictObject({
    team: z.string().optional().describe("Only this team's pull requests."),
    author: login.optional().describe("Only this login's pull requests."),
    mention: z
      .string()
      .regex(/^@?[\w-]{1,39}$/, 'write one name, such as "@claude"')
      .optional()
      .describe('The name that starts the agent in a comment, such as `"@claude"`.'),
    dispatch: z
      .string()
      .min(1)
      .max(100)
      .optional()
      .describe('The type of a `repository_dispatch` event to send, with the findings as data.'),
  })
  .refine(({ mention, dispatch }) => !mention !== !dispatch, 'give either `mention` or `dispatch`');

export type WakeRule = z.infer<typeof rule>;

export const wakeSection = z
  .strictObject({
    rules: orBlank(z.array(rule).default([])).describe(
      'How the agent of a pull request is started. The first rule that fits counts; without one, nobody is woken.',
    ),
    limit: z.int().min(1).max(50).default(5).describe('How often the agent of one pull request is woken at most.'),
    drafts: z.boolean().default(false).describe('Whether the agent of a draft is woken too.'),
    except: orBlank(z.array(z.string()).default([])).describe('Kinds of finding that wake nobody, such as `ci`.'),
  })
  .describe('When a finding needs the author of a pull request, how its agent is started.');
