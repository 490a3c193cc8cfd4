import { AgentCard } from '@a2a-js/sdk';
import { version } from '../../util/version.js';
import type { Profile, Squad } from '../../cross-squad/types.js';
import { count } from '../../util/text/words.js';

/** Anyone who can reach the host may read its card, so the squad's decisions are not on it. */
export function cardOf(squad: Squad, { members, routes }: Profile, url: string, needsToken: boolean): AgentCard {
  const description = squad.description || `The ${squad.name} squad, with ${count(members.length, 'member')}`;
  const memberSkills = members.map(({ name, role }) => {
    const topics = routes.filter(({ owners }) => owners.includes(name)).map(({ topic }) => topic);
    return { id: `member:${name}`, name, description: role || 'A member', tags: ['member', ...topics] };
  });
  return AgentCard.fromJSON({
    name: squad.name,
    description,
    version,
    supportedInterfaces: [{ url: `${url}/a2a`, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
    capabilities: { streaming: true, pushNotifications: false },
    defaultInputModes: ['text/plain'],
    defaultOutputModes: ['text/plain'],
    ...(needsToken && {
      securitySchemes: { bearer: { httpAuthSecurityScheme: { scheme: 'Bearer' } } },
      securityRequirements: [{ schemes: { bearer: { list: [] } } }],
    }),
    skills: [
      {
        id: 'ask',
        name: `Ask ${squad.name}`,
        description,
        tags: squad.capabilities.length > 0 ? squad.capabilities : ['squad'],
      },
      ...memberSkills,
    ],
  });
}
