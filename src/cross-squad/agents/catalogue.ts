import type { Config } from '../../platform/config/schema.js';

export type AgentName = Config['requests']['agent'];

export interface KnownAgent {
  label: string;
  program: string;
  /** The npm package that installs `program`. */
  package: string;
}

export interface AcpAgent extends KnownAgent {
  args: string[];
  /** Its own settings and keys in the environment. */
  variables: RegExp;
  /** The session mode in which it asks before it changes anything, whatever the user's default is. */
  askingMode: string;
  /** A repository's settings that can run commands, and that it cannot be told to ignore. */
  settings: string[];
  /** What makes a session ignore the repository's settings. */
  distrust?: Record<string, unknown>;
}

export const ACP_AGENTS: Record<Exclude<AgentName, 'copilot'>, AcpAgent> = {
  claude: {
    label: 'Claude Code',
    program: 'claude-agent-acp',
    package: '@agentclientprotocol/claude-agent-acp',
    args: [],
    variables: /^(?:ANTHROPIC|CLAUDE)_/,
    askingMode: 'default',
    settings: [],
    distrust: { claudeCode: { options: { settingSources: ['user'] } } },
  },
  codex: {
    label: 'Codex',
    program: 'codex-acp',
    package: '@agentclientprotocol/codex-acp',
    args: [],
    variables: /^(?:OPENAI|CODEX)_/,
    askingMode: 'read-only',
    settings: ['.codex/config.toml', '.codex/hooks.json', '.codex/rules'],
  },
  gemini: {
    label: 'Gemini CLI',
    program: 'gemini',
    package: '@google/gemini-cli',
    args: ['--acp'],
    variables: /^(?:GEMINI|GOOGLE)_/,
    askingMode: 'default',
    settings: ['.gemini/settings.json', '.gemini/policies'],
  },
};

export const AGENTS: Record<AgentName, KnownAgent> = {
  copilot: { label: 'Copilot CLI', program: 'copilot', package: '@github/copilot' },
  ...ACP_AGENTS,
};
