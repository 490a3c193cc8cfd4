import { join } from 'node:path';
import picomatch from 'picomatch';
import { Bare } from './bare.js';
import type { Caller, CheckRun, Comment, CommitStatus, Issue, Label, Role } from './model.js';
import { found, isPull, MAINTAINER, sameName } from './model.js';
import type { World } from './world.js';

export interface RepositorySettings {
  private?: boolean;
  hasIssues?: boolean;
  archived?: boolean;
  defaultBranch?: string;
  /** Whether the App is installed on it. Default: true. */
  installed?: boolean;
  /** In addition to `maintainer`, an admin. */
  collaborators?: Record<string, Role>;
}

const ROLES: Role[] = ['read', 'triage', 'write', 'maintain', 'admin'];

/** Everything that GitHub stores about one repository. */
export class RepositoryState {
  readonly world: World;
  readonly id: number;
  readonly owner: string;
  readonly name: string;
  readonly fullName: string;
  readonly defaultBranch: string;
  readonly bare: Bare;
  readonly createdAt: string;
  pushedAt: string;
  private: boolean;
  hasIssues: boolean;
  archived: boolean;
  installed: boolean;
  readonly collaborators: Record<string, Role>;
  readonly tips = new Map<string, string>();
  readonly protections: string[] = [];
  /** Rules without parameters, such as `deletion`. */
  readonly rulesets: { glob: string; type: string }[] = [];
  /** The checks that a ruleset, or classic branch protection, requires on the default branch. */
  readonly requiredChecks = { ruleset: [] as string[], protection: [] as string[] };
  /** What the repository's settings allow, and the approvals that a merge into the default branch needs. */
  readonly merging = {
    methods: ['merge', 'squash', 'rebase'],
    approvals: { ruleset: 0, protection: 0 },
    strict: false,
  };
  readonly issues: Issue[] = [];
  readonly labels: Label[] = [];
  readonly checks: CheckRun[] = [];
  readonly statuses: CommitStatus[] = [];
  readonly dispatches: { event_type: string; client_payload?: object }[] = [];
  readonly blockers = new Map<Issue, { repo: RepositoryState; issue: Issue }[]>();

  constructor(world: World, fullName: string, settings: RepositorySettings) {
    this.world = world;
    this.id = world.nextId();
    this.fullName = fullName;
    [this.owner = '', this.name = ''] = fullName.split('/');
    this.defaultBranch = settings.defaultBranch ?? 'main';
    this.bare = new Bare(join(world.folder, `${this.id}.git`), this.defaultBranch);
    this.createdAt = this.pushedAt = world.now();
    this.private = settings.private ?? false;
    this.hasIssues = settings.hasIssues ?? true;
    this.archived = settings.archived ?? false;
    this.installed = settings.installed ?? true;
    this.collaborators = { [MAINTAINER]: 'admin', ...settings.collaborators };
  }

  issue(number: number) {
    return found(this.issues[number - 1]);
  }

  pulls() {
    return this.issues.filter(isPull);
  }

  pull(number: number) {
    const issue = this.issue(number);
    return found(isPull(issue) ? issue : undefined);
  }

  comments(): Comment[] {
    return this.issues.flatMap((issue) => issue.comments).sort((a, b) => a.id - b.id);
  }

  rulesFor(branch: string) {
    return this.rulesets
      .filter(({ glob }) => picomatch.isMatch(branch, glob, { dot: true }))
      .map(({ type }) => ({ type }));
  }

  hasBranchProtection(branch: string) {
    if (branch === this.defaultBranch && this.requiredChecks.protection.length > 0) return true;
    return this.protections.some((glob) => picomatch.isMatch(branch, glob, { dot: true }));
  }

  /** As the API reports it: any rule counts, whatever it forbids. */
  isProtected(branch: string) {
    if (branch === this.defaultBranch && this.requiredChecks.ruleset.length > 0) return true;
    return this.hasBranchProtection(branch) || this.rulesFor(branch).length > 0;
  }

  /** Whether git may neither delete nor rewrite it. */
  isGuarded(branch: string) {
    const rules = this.rulesFor(branch);
    return (
      this.hasBranchProtection(branch) ||
      (this.isProtected(branch) && (rules.length === 0 || rules.some(({ type }) => type === 'deletion')))
    );
  }

  roleOf(login: string) {
    const role = Object.entries(this.collaborators).find(([name]) => sameName(name, login))?.[1];
    return role ?? (this.private ? undefined : 'read');
  }

  allows(caller: Caller, needed: Role) {
    const role = this.callerRole(caller);
    return role !== undefined && ROLES.indexOf(role) >= ROLES.indexOf(needed);
  }

  /** Whether the caller may open issues and comment, which any person who can read may, but not any App. */
  allowsPosting(caller: Caller) {
    return this.allows(caller, caller.kind === 'user' ? 'read' : 'write');
  }

  private callerRole(caller: Caller): Role | undefined {
    if (caller.kind === 'user') return this.roleOf(caller.login);
    if (caller.kind === 'actions' && sameName(caller.repository, this.fullName)) return 'write';
    if (caller.kind === 'installation' && this.installed) {
      if (this.world.installationId(this.owner) === caller.installationId) return 'write';
    }
    return this.private ? undefined : 'read';
  }
}
