import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import * as z from 'zod';
import type { Engine } from '../../core/engine';
import { AgentName, placesOf } from '../../core/integrations/agents/known';
import { credentialKind } from '../../core/outbox/secrets';
import type { TransferDetails } from '../../core/store/transfer';
import { refused } from '../../core/system/errors';
import { fullPath, isWithin, unlessMissing } from '../../core/system/files';
import { placeRisk } from '../../core/workcopy/destination';

/** The server's working folder is not the agent's, so a relative path would name some other file. */
export const AbsolutePath = z
  .string()
  .refine((typed) => path.isAbsolute(typed) || /^~([\\/]|$)/.test(typed), 'must be an absolute path, or start with ~')
  .overwrite(fullPath);

/** Where a path really leads, even if its last parts don't exist yet. */
function realPath(file: string): string {
  const parent = path.dirname(file);
  const real = unlessMissing(() => realpathSync.native(file));
  return real ?? (parent === file ? file : path.join(realPath(parent), path.basename(file)));
}

/** What the engine's own guard, which sees only where links lead, leaves to be checked. */
export function checkSendable(engine: Engine, paths: string[]): void {
  const { allowCredentials } = engine.settings.read();
  const quarantine = realPath(path.join(engine.store().root, 'quarantine'));
  for (const file of paths) {
    const real = realPath(file);
    const kind = allowCredentials ? undefined : credentialKind(file);
    const why =
      isWithin(quarantine, real) || isWithin(real, quarantine)
        ? 'it is in Waybill’s quarantine, or holds it'
        : kind && `it looks like ${kind}`;
    if (why) throw refused('withheld', `Agents may not send ${file}: ${why}.`, { fix: 'Leave it out.' });
  }
}

/** The real folder to save into, unless some file would land where it is obeyed or run without anyone opening it. */
export function safeDestination(engine: Engine, dir: string, { transferId, files, folders }: TransferDetails): string {
  const real = realPath(dir);
  const home = realPath(homedir());
  // Variables can move these anywhere, where no pattern would know them.
  const agents = AgentName.options.map((agent) => placesOf(agent, engine.env));
  const trees = [engine.configDir, engine.store().root, ...agents.map(({ skillsDir }) => skillsDir)].map(realPath);
  const onPath = (engine.env.PATH ?? '').split(path.delimiter).filter((entry) => path.isAbsolute(entry));
  const exactly = [...onPath, ...agents.map((agent) => agent.home)].map(realPath);
  const riskOf = (file: string) =>
    trees.some((tree) => isWithin(tree, file)) || exactly.includes(path.dirname(file))
      ? 'holds programs or their settings'
      : placeRisk(file, home);

  for (const name of [...files.map((file) => file.path), ...folders]) {
    const file = path.join(real, name);
    const risk = riskOf(file);
    if (!risk) continue;
    throw refused('unsafe-destination', `Nothing was saved: ${JSON.stringify(file)} is a place that ${risk}.`, {
      fix: `Use another folder or \`read\`, or leave it to the user, who can run \`waybill save ${transferId} DIR\`.`,
    });
  }
  return real;
}
