import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative, sep } from 'node:path';
import { parseEnvelopeName } from '../name';
import { verifyEnvelope, type VerifyOptions } from '../verify';
import { sha256Of } from './build';

export type Files = Record<string, string | Buffer>;

const root = process.env.WAYBILL_TEST_SCRATCH ?? tmpdir();

/** A new folder holding these files, removed when the test run ends. */
export function folderWith(files: Files = {}): string {
  const folder = join(root, randomUUID().slice(0, 13));
  mkdirSync(folder);
  for (const [path, data] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), data);
  }
  return folder;
}

/** Each file's hash by its path, which compares much faster than its bytes. */
export const digests = (files: Files) => new Map(Object.entries(files).map(([path, data]) => [path, sha256Of(data)]));

export function digestsIn(folder: string): Map<string, string> {
  const found = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((item) => item.isFile());
  const files = found.map((item) => join(item.parentPath, item.name));
  return new Map(files.map((file) => [relative(folder, file).replaceAll(sep, '/'), sha256Of(readFileSync(file))]));
}

/** Saves an envelope in a folder of its own, then verifies it and unpacks it into `dir`, beside it. */
export async function receive(envelope: { name: string; bytes: Buffer }, options: Partial<VerifyOptions> = {}) {
  const folder = folderWith({ [envelope.name]: envelope.bytes });
  const dir = join(folder, 'payload');
  const defaults = { name: parseEnvelopeName(envelope.name), maxUnpackedBytes: 2 ** 36, unpackTo: dir };
  const result = await verifyEnvelope(join(folder, envelope.name), { ...defaults, ...options });
  return { result, refusal: result.ok ? undefined : result.refusal, folder, dir };
}
