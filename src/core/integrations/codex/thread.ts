import * as z from 'zod';
import { version } from '../../../../package.json';
import { codexSignedOut } from './problems';
import { AccountStatus, EffectiveConfig, ThreadOpened } from './protocol';
import type { AppServer } from './server';

export interface ThreadOptions {
  /** Never a payload: Codex obeys the `AGENTS.md` and skills of its working directory. */
  cwd: string;
  instructions: string;
  /** The thread to continue. */
  threadId?: string;
  /** It never asks for approval, and has none of the user's tools that act outside the sandbox. */
  sealed?: boolean;
}

async function withoutOutsideTools(server: AppServer, cwd: string) {
  const { config } = await server.request('config/read', { cwd }, EffectiveConfig);
  const servers = Object.keys(config.mcp_servers ?? {}).map((name) => [name, { enabled: false }] as const);
  return { mcp_servers: Object.fromEntries(servers), 'features.apps': false, 'features.plugins': false };
}

/** Greets a new server and opens a read-only thread. One that Codex no longer has is started afresh. */
export async function openThread(server: AppServer, { cwd, instructions, threadId, sealed }: ThreadOptions) {
  await server.request('initialize', { clientInfo: { name: 'waybill', title: 'Waybill', version } }, z.unknown());
  server.notify('initialized');
  const { account, requiresOpenaiAuth } = await server.request('account/read', {}, AccountStatus);
  if (requiresOpenaiAuth && !account) throw codexSignedOut();

  const settings = {
    cwd,
    developerInstructions: instructions,
    sandbox: 'read-only',
    approvalPolicy: sealed ? 'never' : 'on-request',
    // Some accounts would otherwise have a model approve in the person's place.
    approvalsReviewer: 'user',
    config: sealed ? await withoutOutsideTools(server, cwd) : undefined,
  };
  try {
    if (threadId) {
      await server.request('thread/resume', { ...settings, threadId, excludeTurns: true }, ThreadOpened);
      return threadId;
    }
  } catch (error) {
    if (!/no rollout found|is archived/.test(String(error))) throw error;
  }
  return (await server.request('thread/start', { ...settings, ephemeral: sealed }, ThreadOpened)).thread.id;
}
