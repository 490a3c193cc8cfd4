import { contentsOf } from '../contents.js';
import { found, isBotLogin, Refusal } from '../model.js';
import { repositoryRoute, route } from '../route.js';
import { repositoryView, userView } from '../views.js';
import { forbidden } from '../world.js';

const LEGACY_PERMISSIONS = { admin: 'admin', maintain: 'write', write: 'write', triage: 'read', read: 'read' };

export const repositoryRoutes = [
  route('GET /orgs/{org}/repos', ({ world, caller, params, page }) => {
    const owned = [...world.repositories.values()].filter(
      ({ owner }) => owner.toLowerCase() === params.org?.toLowerCase(),
    );
    found(owned[0]);
    return page(owned.filter((repo) => repo.allows(caller, 'read'))).map(repositoryView);
  }),

  {
    ...repositoryRoute('GET /contents/{path}', 'read', ({ repo, params }) => contentsOf(repo, params.path ?? '')),
    pattern: /^GET \/repos\/(?<owner>[^/]+)\/(?<repo>[^/]+)\/contents(?:\/|$)(?<path>.*)$/,
    filled: true,
  },

  repositoryRoute('GET', 'read', ({ repo, caller }) => ({
    ...repositoryView(repo),
    permissions:
      caller.kind === 'user'
        ? { admin: repo.allows(caller, 'admin'), push: repo.allows(caller, 'write'), pull: true }
        : undefined,
  })),

  repositoryRoute<{ event_type: string }>(
    'POST /dispatches',
    'write',
    ({ repo, body }) => void repo.dispatches.push(body),
    204,
  ),

  repositoryRoute('GET /collaborators/{username}/permission', 'read', ({ repo, world, caller, params }) => {
    if (caller.kind === 'anonymous') throw forbidden(caller);
    if (caller.kind === 'user' && !repo.allows(caller, 'write')) {
      throw new Refusal(403, 'Must have push access to view collaborator permission.');
    }
    const { username = '' } = params;
    // An App's rights come from its installation; its bot is no collaborator.
    const isBot = isBotLogin(username);
    if (username === 'Copilot' || (isBot && world.botPermission === 404))
      throw new Refusal(404, `${username} is not a user`);
    const role = isBot ? undefined : repo.roleOf(username);
    return {
      permission: role ? LEGACY_PERMISSIONS[role] : 'none',
      role_name: role ?? '',
      user: { ...userView(world, username), role_name: role ?? '' },
    };
  }),
];
