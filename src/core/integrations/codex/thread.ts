import { version } from '../../../../package.json';
import { misuse } from '../../system/errors';
import { sandboxMissing } from '../agents/adapter';
import { TITLES } from '../agents/known';
import { AccountStatus, EffectiveConfig, Initialized, SandboxReadiness, ThreadOpened } from './protocol';
import { modeFor, PROFILE, profileFor, type Workspace } from './sandbox';
import { requireRulesHarmless } from './saved-rules';
import type { AppServer } from './server';

export const signedOut = () =>
  misuse('codex-signed-out', 'Codex is not signed in.', { fix: 'Run `codex login`, then try again.' });

export interface ThreadOptions {
  configDir: string;
  /** Never a payload, except in a task: Codex obeys the `AGENTS.md` and skills of its working directory. */
  cwd: string;
  instructions: string;
  /** The thread to continue. */
  threadId?: string;
  /** A person sees its steps and answers its requests. Their own rules then apply, and what they approve must be able to run. */
  attended?: boolean;
  /** It never asks for approval, and has none of the user's tools that act outside the sandbox. */
  sealed?: boolean;
  /** It has files to read, and nobody to approve reading them. */
  readsUnasked?: boolean;
  /** It may edit `cwd` and run commands in its sandbox, and has none of the user's tools that act outside it. */
  work?: Workspace;
}

/** The turn starts at once, and by default goes without any MCP server that needs over a second to start. */
const WITH_OUTSIDE_TOOLS = { mcp_optional_startup_grace_ms: 10_000 };

async function withoutOutsideTools(server: AppServer, cwd?: string) {
  const { config } = await server.request('config/read', { cwd }, EffectiveConfig);
  const servers = Object.keys(config.mcp_servers ?? {}).map((name) => [name, { enabled: false }] as const);
  return { mcp_servers: Object.fromEntries(servers), 'features.apps': false, 'features.plugins': false };
}

/** Without its sandbox, Codex on Windows can't read a file unasked, and would review files that it never saw. */
async function requireWindowsSandbox(server: AppServer): Promise<void> {
  // A Codex too old to be asked gets the benefit of the doubt.
  const readiness = await server.request('windowsSandbox/readiness', undefined, SandboxReadiness).catch(() => null);
  if (!readiness || readiness.status === 'ready') return;
  throw misuse(
    'codex-sandbox',
    'Codex can’t read files, because its Windows sandbox is not set up or needs an update.',
    {
      fix: 'Open Codex, let it set up its sandbox, then try again.',
    },
  );
}

async function greet(server: AppServer): Promise<Initialized> {
  const clientInfo = { name: 'waybill', title: 'Waybill', version };
  const initialized = await server.request('initialize', { clientInfo }, Initialized);
  server.notify('initialized');
  const { account, requiresOpenaiAuth } = await server.request('account/read', {}, AccountStatus);
  if (requiresOpenaiAuth && !account) throw signedOut();
  return initialized;
}

async function configOf(server: AppServer, { cwd, sealed, work }: ThreadOptions) {
  if (!work) return sealed ? withoutOutsideTools(server, cwd) : WITH_OUTSIDE_TOOLS;
  return {
    ...(await withoutOutsideTools(server)),
    // Codex would otherwise trust the folder, record that in the user's config, and obey the project's `.codex`.
    projects: { [cwd]: { trust_level: 'untrusted' } },
    'shell_environment_policy.set.TMPDIR': work.scratch,
  };
}

async function resumeOrStart(server: AppServer, { threadId, sealed }: ThreadOptions, settings: object) {
  try {
    if (threadId)
      return await server.request('thread/resume', { ...settings, threadId, excludeTurns: true }, ThreadOpened);
  } catch (error) {
    if (!/no rollout found|is archived/.test(String(error))) throw error;
  }
  return server.request('thread/start', { ...settings, ephemeral: sealed }, ThreadOpened);
}

/** Greets a new server and opens a thread, read-only unless it is a task. One that Codex no longer has is started afresh. */
export async function openThread(server: AppServer, options: ThreadOptions): Promise<string> {
  const { configDir, cwd, instructions, attended, sealed, work, readsUnasked } = options;
  const codex = await greet(server);
  const isWindows = codex.platformOs === 'windows';
  // With a denied read, not even an approved command leaves the sandbox. Only one of Windows' sandboxes can deny one.
  const hasProfile = !attended && !isWindows;
  if (!attended) requireRulesHarmless(codex, hasProfile);
  if (isWindows && [sealed, work, readsUnasked].some(Boolean)) await requireWindowsSandbox(server);
  const { sandbox, config } = hasProfile ? profileFor(configDir, work) : modeFor(work);
  const opened = await resumeOrStart(server, options, {
    cwd,
    developerInstructions: instructions,
    sandbox,
    approvalPolicy: sealed ? 'never' : 'on-request',
    // Some accounts would otherwise have a model approve in the person's place.
    approvalsReviewer: 'user',
    // A search needs no approval and shows as no step, so a peer's text could have it carry local files away unseen.
    config: { web_search: 'disabled', ...config, ...(await configOf(server, options)) },
  });
  // A Codex that ignores the profile would use its owner's sandbox, which may be none.
  if (hasProfile && opened.activePermissionProfile?.id !== PROFILE)
    throw sandboxMissing(TITLES.codex, 'it did not take Waybill’s permission profile. Update Codex');
  return opened.thread.id;
}
