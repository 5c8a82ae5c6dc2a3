import { isAscii } from 'node:buffer';
import { hash } from 'node:crypto';
import { lstatSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { type FileEntry, PAYLOAD_PREFIX } from '../envelope/manifest';
import { readEntries } from '../envelope/zip/directory';
import { isSmall, readSmall, withSource } from '../envelope/zip/read';
import { envelopeFile, payloadDir, type TransferRecord } from '../store/record';
import type { Pause } from '../system/pace';
import { decodeText } from '../text/decode';

/* Finding words inside a stored transfer's small text files. There is no index, so a deleted transfer leaves no text behind. */

const SMALL_FILE_BYTES = 256_000;
const FILES_A_TRANSFER = 5000;
const CACHE_BYTES = 32 * 2 ** 20;

export type SmallFile = Pick<FileEntry, 'path' | 'size' | 'sha256'>;
type Folder = Pick<TransferRecord, 'dir'>;

export const folded = (text: string) => text.normalize('NFC').toLowerCase();

export const smallFilesOf = (files: FileEntry[]): SmallFile[] =>
  files
    .filter(({ size }) => size > 0 && size <= SMALL_FILE_BYTES)
    .slice(0, FILES_A_TRANSFER)
    .map(({ path: name, size, sha256 }) => ({ path: name, size, sha256 }));

/** By hash. The app searches at every keystroke, and would otherwise read every file each time. */
const cache = { bytes: new Map<string, Buffer>(), size: 0 };

function remember({ sha256 }: SmallFile, bytes: Buffer | undefined): Buffer | undefined {
  if (!bytes || hash('sha256', bytes) !== sha256) return undefined;
  if (cache.size + bytes.length <= CACHE_BYTES) {
    cache.bytes.set(sha256, bytes);
    cache.size += bytes.length;
  }
  return bytes;
}

/** Ten times as fast as the envelope. Nothing if the file was sent from here, or has been edited or can't be read. */
function readUnpacked(folder: Folder, file: SmallFile): Buffer | undefined {
  try {
    const unpacked = path.join(payloadDir(folder), file.path);
    const stats = lstatSync(unpacked, { throwIfNoEntry: false });
    return stats?.isFile() && stats.size === file.size ? remember(file, readFileSync(unpacked)) : undefined;
  } catch {
    return undefined;
  }
}

/** Gives `take` each of these files from the envelope. One that is gone or damaged has nothing to be found in it. */
async function readPacked(
  folder: Folder,
  files: SmallFile[],
  pause: Pause,
  take: (file: SmallFile, bytes: Buffer) => Promise<void>,
): Promise<void> {
  const wanted = new Map(files.map((file) => [PAYLOAD_PREFIX + file.path, file]));
  await withSource(envelopeFile(folder), async (source) => {
    for (const entry of await readEntries(source, pause)) {
      const file = wanted.get(entry.name);
      const bytes = file && isSmall(entry) && remember(file, Buffer.from(readSmall(source, entry)));
      if (file && bytes) await take(file, bytes);
    }
  }).catch(() => undefined);
}

const isAsciiWord = (word: string) => !/[^ -~]/.test(word);

/** Decoding costs 30 times as much as this. An ASCII word has the same bytes in every encoding, but for UTF-16's zeros. */
function mayContain(bytes: Buffer, words: string[]): boolean {
  const ascii = bytes.toString('latin1').replaceAll('\0', '').toLowerCase();
  return words.every((word) => (isAsciiWord(word) ? ascii.includes(word) : !isAscii(bytes)));
}

async function contains(bytes: Buffer, words: string[]): Promise<boolean> {
  const decoded = mayContain(bytes, words) ? await decodeText(bytes) : undefined;
  const text = decoded && folded(decoded.text);
  return text !== undefined && words.every((word) => text.includes(word));
}

/** One search, which gives a transfer's first file that has all the words. Files with equal bytes are read once. */
export function textSearch(pause: Pause) {
  const results = new Map<string, boolean>();
  return async (folder: Folder, files: SmallFile[], words: string[]): Promise<string | undefined> => {
    const keyOf = ({ sha256 }: SmallFile) => `${sha256} ${words.join(' ')}`;
    const check = async (file: SmallFile, bytes: Buffer) => {
      results.set(keyOf(file), await contains(bytes, words));
      await pause();
    };
    const packed: SmallFile[] = [];
    for (const file of files) {
      if (!results.has(keyOf(file))) {
        const bytes = cache.bytes.get(file.sha256) ?? readUnpacked(folder, file);
        if (bytes) await check(file, bytes);
        else packed.push(file);
      }
      if (results.get(keyOf(file))) return file.path;
    }
    if (packed.length > 0) await readPacked(folder, packed, pause, check);
    return packed.find((file) => results.get(keyOf(file)))?.path;
  };
}
