import { createHash, hash } from 'node:crypto';
import type { Pause } from '../system/pace';
import { type FileEntry, MANIFEST_ENTRY, PAYLOAD_PREFIX } from './manifest';
import type { PathTree } from './paths';
import { quoted, failCheck, ZIP_BY_HAND } from './refusal';
import type { Append, Unpacker } from './unpack';
import { checkCrc, crcOf, type Entry, isSmall, readChunks, readSmall, type Source } from './zip/read';

// Whether a ZIP holds exactly what its manifest declares. These checks hold for stored envelopes too.

/** The manifest's files, by the name that their entries must have. */
type Declared = Map<string, FileEntry>;

const AGAIN = 'Ask the sender to send it again.';
const FINDER_FILE = /(?:^|\/)(?:__MACOSX\/|\.DS_Store$|\._)/;

export function checkEntries(entries: Entry[], declared: Declared, tree: PathTree): void {
  const isDeclaredFolder = ({ name, size }: Entry) =>
    size === 0 &&
    name.endsWith('/') &&
    name.startsWith(PAYLOAD_PREFIX) &&
    (name === PAYLOAD_PREFIX || tree.hasFolder(name.slice(PAYLOAD_PREFIX.length, -1)));
  const missing = new Map(declared);
  for (const entry of entries) {
    if (missing.delete(entry.name) || entry.name === MANIFEST_ENTRY || isDeclaredFolder(entry)) continue;
    const what = `The envelope holds ${quoted(entry.name)}, which its manifest does not declare.`;
    failCheck('undeclared-entry', `${what} ${adviceOnUndeclared(entry.name, declared)}`, { path: entry.name });
  }
  for (const { path } of missing.values()) {
    const what = `The manifest declares ${quoted(path)}, which is not in the envelope.`;
    failCheck('missing-entry', `${what} The program that made it must add it under ${PAYLOAD_PREFIX}.`, { path });
  }
}

function adviceOnUndeclared(name: string, declared: Declared): string {
  if (FINDER_FILE.test(name)) return `macOS adds such files, in Finder's Compress above all. ${ZIP_BY_HAND}`;
  if (declared.has(PAYLOAD_PREFIX + name)) return `Declared files belong under ${PAYLOAD_PREFIX} in the ZIP.`;
  if (['NFC', 'NFD'].some((form) => declared.has(name.normalize(form)))) {
    return 'The manifest has that name with its Unicode composed another way. Write both from the same listing.';
  }
  return 'The program that made it must declare it or leave it out.';
}

export function checkSizes(entries: Entry[], declared: Declared): void {
  for (const { name, size: actual } of entries) {
    const file = declared.get(name);
    if (!file || file.size === actual) continue;
    const detail = `${quoted(file.path)} has ${actual} bytes, and the manifest says ${file.size}. ${AGAIN}`;
    failCheck('size-mismatch', detail, { path: file.path, expected: file.size, actual });
  }
}

/** Inflates, hashes and, given an unpacker, writes every file, in one pass over the envelope. */
export async function checkHashes(
  source: Source,
  entries: Entry[],
  declared: Declared,
  { unpacker, advance, pause }: { unpacker?: Unpacker; advance: (bytes: number) => void; pause: Pause },
): Promise<void> {
  async function checkLarge(entry: Entry, file: FileEntry, append?: Append) {
    const sha256 = createHash('sha256');
    const crc = await readChunks(source, entry, async (chunk) => {
      sha256.update(chunk);
      await append?.(chunk);
      advance(chunk.length);
      await pause();
    });
    checkDigests(entry, file, sha256.digest('hex'), crc);
  }

  for (const entry of entries) {
    const file = declared.get(entry.name);
    const writer = file && unpacker?.for(file.path);
    if (file && isSmall(entry)) {
      const data = readSmall(source, entry);
      checkDigests(entry, file, hash('sha256', data), crcOf(data));
      writer?.smallFile(file, data);
      advance(file.size);
    } else if (file) {
      await (writer?.largeFile(file, (append) => checkLarge(entry, file, append)) ?? checkLarge(entry, file));
    } else if (entry.name !== MANIFEST_ENTRY) {
      checkCrc(entry, await readChunks(source, entry, pause));
    }
    await pause();
  }
}

/** The hash goes first: where both fail, it is the more telling. */
function checkDigests(entry: Entry, { path, sha256: expected }: FileEntry, actual: string, crc: number): void {
  if (actual !== expected) {
    const detail = `${quoted(path)} is not the file that the manifest describes. ${AGAIN}`;
    failCheck('hash-mismatch', detail, { path, expected, actual });
  }
  checkCrc(entry, crc);
}
