import { sameName } from '../../util/text/words.js';
import type { People } from '../forge/forge.js';
import type { RepoClient } from './client.js';
import { absentOn } from './errors.js';

export function peopleOf({ octokit, connection: { login: appLogin }, name, once }: RepoClient): People {
  const people: People = {
    appLogin,
    workflowLogin: 'github-actions[bot]',

    ownLogin: () =>
      once(
        'own login',
        async () => appLogin ?? (await octokit.users.getAuthenticated().catch(absentOn(403, 404)))?.data.login,
      ),

    canWrite: (username) =>
      once(`permission ${username.toLowerCase()}`, async () => {
        const reply = await octokit.repos.getCollaboratorPermissionLevel({ ...name, username }).catch(absentOn(404));
        return ['admin', 'maintain', 'write'].includes(reply?.data.permission ?? 'none');
      }),

    async speaksForUs({ login, isBot }) {
      if (!isBot) return sameName(login, (await people.ownLogin()) ?? '');
      return appLogin === undefined || sameName(login, appLogin) || sameName(login, people.workflowLogin);
    },

    mayCarryOurMarker: async (author) => (await people.speaksForUs(author)) || people.canWrite(author.login),
  };
  return people;
}
