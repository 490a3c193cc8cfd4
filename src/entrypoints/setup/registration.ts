/** What `setup --json` prints. It holds no secret. */
export interface Registration {
  appId: number;
  name: string;
  webhookUrl: string;
  installUrl: string;
  /** Null if no file could be written. */
  file: string | null;
  command: string;
  problems: string[];
}

function shellWord(word: string): string {
  if (process.platform === 'win32') return `"${word}"`;
  return /^[\w@+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function serveCommand(file: string, main: string): string {
  return `node ${shellWord(`--env-file=${file}`)} ${shellWord(main)} serve`;
}

export function summaryOf({ appId, name, webhookUrl, installUrl, file, command, problems }: Registration): string {
  return [
    `Registered ${name} (App ID ${appId}).`,
    ...problems,
    ...(file ? [`Its credentials are in ${file}. Keep that file out of git.`] : []),
    '',
    '1. Install the App on your repositories:',
    `   ${installUrl}`,
    '2. Start the server:',
    `   ${command}`,
    `3. Have your TLS proxy pass ${webhookUrl} to it.`,
  ].join('\n');
}
