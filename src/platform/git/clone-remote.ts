import { withScratchFolder } from '../../util/scratch.js';
import { Git } from './git.js';
import type { PushRemote } from './push-remote.js';
import { type Remote, remoteEnvironment, TRANSFER_TIMEOUT_MS, withoutCredentials } from './remote.js';
import { readSettings } from './settings.js';

const ACCESS_SETTINGS = String.raw`^(credential\.|http\.|core\.sshcommand$)`;

/** A clone's remote, with what the clone alone knows of how to reach it, as after `actions/checkout`. */
export async function remoteOfClone(clone: Git, { url, pushUrls }: PushRemote): Promise<Remote> {
  const own = await readSettings(clone, ACCESS_SETTINGS, '--local', '--includes');
  const remote: Remote = { url, pushUrls, settings: own.map(([key, value = 'true']) => [key, value]) };
  // We run git in other folders, where a setting with a relative path fails and the user's general ones may work.
  return own.length > 0 && (await answersElsewhere(remote)) ? remote : { url, pushUrls };
}

/** From a private folder: in a shared one, a helper such as `!./sign-in` could be anyone's program. */
function answersElsewhere(remote: Remote): Promise<boolean> {
  return withScratchFolder(async (folder) => {
    const probe = ['ls-remote', '--', withoutCredentials(remote.url), 'HEAD'];
    const options = { okCodes: [0, 128], timeoutMs: TRANSFER_TIMEOUT_MS };
    return (await new Git(folder, remoteEnvironment(remote)).run(probe, options)).exitCode === 0;
  });
}
