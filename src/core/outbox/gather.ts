import { createWriteStream, realpathSync, statSync } from 'node:fs';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import * as z from 'zod';
import type { Call } from '../api/operation';
import type { Engine } from '../engine';
import { runDirOf, secretsDirOf } from '../settings/places';
import { misuse } from '../system/errors';
import { fullPath, isWithin, unlessMissing } from '../system/files';
import { credentialKind } from './secrets';
import { type Contents, gather } from './walk';

/** What a person asks to have sent. */
export const Parcel = z.strictObject({
  paths: z.array(z.string().min(1)).default([]).describe('Files and folders'),
  note: z.string().optional(),
  exclude: z.array(z.string().min(1)).default([]).describe('Globs to leave out of folders'),
  gitignore: z.boolean().default(false).describe('Leave out what .gitignore files name'),
  stdinName: z.string().min(1).optional().describe('Also send standard input, as a file of this name'),
  automatic: z.boolean().optional().describe('Sent by a rule, so it must trigger none'),
});
export type Parcel = z.infer<typeof Parcel>;

/** Says why a file must not leave, if it mustn't. */
function withholding(engine: Engine, call: Call): (realPath: string) => string | undefined {
  const own = [secretsDirOf(engine.configDir), runDirOf(engine.configDir), engine.store().workDir].map(
    (dir) => unlessMissing(() => realpathSync.native(dir)) ?? dir,
  );
  const guarded = call.guardCredentials && !engine.settings.read().allowCredentials;
  return (file) => {
    if (own.some((dir) => isWithin(dir, file))) return "Waybill's own keys and working files are never sent";
    const kind = guarded ? credentialKind(file) : undefined;
    return kind && `it looks like ${kind}, and agents may not send credentials`;
  };
}

export function gatherPaths(
  engine: Engine,
  parcel: Pick<Parcel, 'paths' | 'exclude' | 'gitignore'>,
  call: Call,
): Promise<Contents> {
  const { paths, exclude, gitignore } = parcel;
  return gather(paths.map(fullPath), { exclude, gitignore, withhold: withholding(engine, call) });
}

/** Adds standard input to what was gathered. It is spooled first, since a manifest must state every size. */
export async function addStdin(contents: Contents, name: string, staging: string, call: Call): Promise<void> {
  if (!call.stdin) throw misuse('bad-input', 'Only the command line can send standard input.');
  const source = path.join(staging, 'stdin');
  await pipeline(call.stdin, createWriteStream(source), { signal: call.signal });
  contents.files.push({ path: name.normalize('NFC'), source, size: statSync(source).size });
}
