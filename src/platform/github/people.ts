import { sameName } from '../../util/text/words.js';
import type { People } from '../forge/forge.js';
import { tokenLogin } from './account.js';
import type { RepoClient } from './client.js';
import { absentOn } from './errors.js';

export function peopleOf({ octokit, connection, name, once }: RepoClient): People {
  const appLogin = connection.login;
  const people: People = {
    appLogin,
    workflowLogin: 'github-actions[bot]',

    ownLogin: () => once('own login', async () => appLogin ?? tokenLogin(connection)),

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
