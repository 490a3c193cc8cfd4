import { type DestinationStream, type Logger, pino } from 'pino';
import { messageOf } from '../../util/errors.js';
import { statusOf } from '../../platform/github/errors.js';

/** GitHub's tokens, which may contain dots, and the App's own JSON Web Tokens. */
const TOKEN = /\b(?:gh[opsur]_|github_pat_)[\w.-]{8,}|\beyJ[\w-]{1,1000}\.[\w-]+\.[\w-]+/g;
const URL_PASSWORD = /(\bpostgres(?:ql)?:\/\/[^\s:@"]*:)[^\s"]*@/gi;

/** One JSON object a line. */
export function createLog(level: string, destination?: DestinationStream): Logger {
  return pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      // Octokit's errors carry their request, and Probot's the whole payload.
      serializers: { err: (error: unknown) => ({ message: messageOf(error), status: statusOf(error) }) },
      hooks: { streamWrite: (line) => line.replace(TOKEN, '[token]').replace(URL_PASSWORD, '$1[password]@') },
    },
    destination,
  );
}
