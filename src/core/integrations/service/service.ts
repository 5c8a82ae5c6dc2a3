import { createHash } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import type { Engine } from '../../engine';
import { misuse, type Problem } from '../../system/errors';
import { removeSync } from '../../system/files';
import { replaceFile } from '../../system/replace';
import { ownCommand } from '../agents/own-command';
import { launchd } from './launchd';
import type { Manager } from './manager';
import { systemd } from './systemd';

export interface ServiceStatus {
  state: 'absent' | 'running' | 'stopped';
  file: string;
  logs: string;
  problem?: Problem;
}

const MANAGERS: Partial<Record<NodeJS.Platform, typeof systemd>> = { linux: systemd, darwin: launchd };

function managerOf({ env, configDir }: Engine, platform: NodeJS.Platform): Manager {
  // Two agents on one machine each have a home, and so each a service.
  const suffix = env.WAYBILL_HOME ? `-${createHash('sha256').update(configDir).digest('hex').slice(0, 8)}` : '';
  const manager = MANAGERS[platform]?.(`waybill${suffix}`, env);
  if (manager) return manager;
  throw misuse('service-unsupported', 'The service needs Linux with systemd, or macOS.', {
    fix: 'On Windows, have the Waybill app start at login, or run `waybill watch` from Task Scheduler.',
  });
}

export async function serviceStatus(engine: Engine, platform = process.platform): Promise<ServiceStatus> {
  const { file, logs, isRunning, problem } = managerOf(engine, platform);
  if (!existsSync(file)) return { state: 'absent', file, logs };
  return { state: (await isRunning()) ? 'running' : 'stopped', file, logs, problem: await problem?.() };
}

/** Has the system keep `waybill watch` running for this home. Repeating it restarts the service on this version. */
export async function installService(engine: Engine, platform = process.platform): Promise<ServiceStatus> {
  const { file, logs, define, start, problem } = managerOf(engine, platform);
  // Refuses a home that isn't set up, where the service could only fail.
  engine.settings.read();
  const { command, args, env } = ownCommand(engine);
  // A service's own PATH is too short to find Codex or a rule's command.
  const { PATH } = engine.env;
  const isNew = !existsSync(file);
  mkdirSync(path.dirname(file), { recursive: true });
  // launchd refuses a file that others may write.
  replaceFile(file, define({ command, args: [...args, 'watch'], env: { ...env, ...(PATH && { PATH }) } }), 0o644);
  try {
    await start();
  } catch (error) {
    if (isNew) removeSync(file);
    throw error;
  }
  return { state: 'running', file, logs, problem: await problem?.() };
}

export async function uninstallService(engine: Engine, platform = process.platform): Promise<ServiceStatus> {
  const { file, logs, stop } = managerOf(engine, platform);
  if (existsSync(file)) await stop();
  removeSync(file);
  return { state: 'absent', file, logs };
}
