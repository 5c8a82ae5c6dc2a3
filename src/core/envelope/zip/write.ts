import { once } from 'node:events';
import { type PassThrough, Readable, type Writable } from 'node:stream';
import { finished, pipeline } from 'node:stream/promises';
import { crc32, deflateRawSync } from 'node:zlib';
import yazl from 'yazl';
import './native-crc.cjs';

/** How many entries buffered in memory go to the disk together. */
const BATCH = 64;

export interface NewEntry<Data = Buffer | AsyncIterable<Buffer>> {
  name: string;
  data: Data;
  options: Pick<yazl.Options, 'mode' | 'compressionLevel'> & { mtime?: Date };
}

/**
 * yazl, with its private list of entries. Through the public calls alone, 40,000 small files take ten times the
 * processor time and three times the memory. Nothing else may touch yazl's insides, and its version is pinned for this.
 */
type Zip = yazl.ZipFile & { entries: object[]; outputStream: PassThrough };

/** Streams a ZIP to `out`. A streamed entry is read to its end before the next entry is asked for. */
export async function writeZip(
  entries: AsyncIterable<NewEntry>,
  out: Writable,
  emptyFolders: string[] = [],
): Promise<void> {
  const zip = new yazl.ZipFile() as Zip;
  const stopped = new AbortController();
  const fail = (error: unknown) => zip.outputStream.destroy(error as Error);
  zip.on('error', fail);
  const finish = () => {
    for (const name of emptyFolders) zip.addEmptyDirectory(name, { mtime: new Date(0) });
    zip.end();
  };
  const feeding = feed(zip, entries, stopped.signal).then(finish).catch(fail);
  try {
    await pipeline(zip.outputStream, out);
  } finally {
    stopped.abort();
    await feeding;
  }
}

/** Each batch is led by a stream: once yazl has read that, it has written every batch before. */
async function feed(zip: Zip, entries: AsyncIterable<NewEntry>, signal: AbortSignal): Promise<void> {
  const batch: NewEntry<Buffer>[] = [];
  const written: object[] = [];
  for await (const { name, data, options: given } of entries) {
    // yazl throws on a time before 1970. The manifest has the true one.
    const options = { ...given, mtime: given.mtime && new Date(Math.max(0, given.mtime.getTime() || 0)) };
    signal.throwIfAborted();
    if (Buffer.isBuffer(data) && batch.length < BATCH) {
      batch.push({ name, data, options });
      continue;
    }
    const earlier = zip.entries.length;
    const stream = Readable.from(data, { highWaterMark: 1, signal });
    zip.addReadStream(stream, name, options);
    for (const entry of batch.splice(0)) queueBehindStream(zip, entry);
    await finished(stream);
    // yazl searches its whole list for each next entry, and an entry's pump holds on to its data.
    for (const entry of zip.entries.splice(0, earlier)) written.push(Object.assign(entry, { doFileDataPump: null }));
    if (zip.outputStream.writableNeedDrain) await once(zip.outputStream, 'drain', { signal });
  }
  for (const { name, data, options } of batch) zip.addBuffer(data, name, options);
  zip.entries = written.concat(zip.entries);
}

/**
 * yazl would deflate on the thread pool, at several times the cost for a small file. So it gets deflated bytes
 * to store, and its record of them is corrected before their turn comes.
 */
function queueBehindStream(zip: Zip, { name, data, options }: NewEntry<Buffer>): void {
  const { compressionLevel: level } = options;
  zip.addBuffer(level ? deflateRawSync(data, { level }) : data, name, { ...options, compressionLevel: 0 });
  if (!level) return;
  Object.assign(zip.entries.at(-1) ?? {}, {
    compressionLevel: level,
    uncompressedSize: data.length,
    crc32: crc32(data),
  });
}
