import { closeSync, fstatSync, openSync, writeFileSync } from 'node:fs';
import { readFully } from '../envelope/zip/read';
import { unlessMissing } from '../system/files';
import { type Chunk, forEachChunk, type OpenEnvelope } from './chunks';

/*
 * A chunk index lists one envelope's chunks in order, each as two 64-bit floats: its fingerprint, and twice its offset
 * plus one if it starts a file. It is a cache, about 0.5% of the envelope's size, and may outlive the envelope. A
 * damaged one can only make wrong references, which the receiver finds out.
 */

const RECORD_BYTES = 16;
const PAGE_RECORDS = 4096;

/** Appends chunks to an index, a page at a time. */
export class IndexWriter {
  private readonly page = new Float64Array(2 * PAGE_RECORDS);
  private filled = 0;
  /** How much of the envelope is indexed. */
  offset = 0;

  constructor(private readonly file: string) {
    writeFileSync(file, '', { mode: 0o600 });
  }

  add({ bytes, fingerprint, startsFile }: Chunk): void {
    this.page[this.filled++] = fingerprint;
    this.page[this.filled++] = 2 * this.offset + Number(startsFile);
    this.offset += bytes.length;
    if (this.filled === this.page.length) this.flush();
  }

  flush(): void {
    writeFileSync(this.file, this.page.subarray(0, this.filled), { flag: 'a' });
    this.filled = 0;
  }
}

/** For an envelope that crossed the link as it is. Encoding a stream writes the index on the way. */
export async function writeIndex(envelope: OpenEnvelope, file: string, signal?: AbortSignal): Promise<void> {
  const writer = new IndexWriter(file);
  const add = (chunk: Chunk): undefined => {
    writer.add(chunk);
  };
  await forEachChunk(envelope, add, signal);
  writer.flush();
}

/** Reads an index's records through one page. Past its end, they are NaN. */
class IndexReader {
  readonly records: number;
  private readonly page: Float64Array;
  private first = -Infinity;

  constructor(
    readonly transferId: string,
    readonly fd: number,
  ) {
    this.records = Math.floor(fstatSync(fd).size / RECORD_BYTES);
    this.page = new Float64Array(2 * Math.min(this.records, PAGE_RECORDS));
  }

  private field(record: number, field: 0 | 1): number {
    if (record >= this.records) return NaN;
    if (record < this.first || record >= this.first + PAGE_RECORDS) {
      this.first = record - (record % PAGE_RECORDS);
      readFully(this.fd, Buffer.from(this.page.buffer), this.first * RECORD_BYTES);
    }
    return this.page[2 * (record - this.first) + field] ?? NaN;
  }

  fingerprint = (record: number) => this.field(record, 0);
  offset = (record: number) => Math.floor(this.field(record, 1) / 2);
  startsFile = (record: number) => this.field(record, 1) % 2 === 1;
}

/** Where the peer has a chunk. */
export interface Match {
  transferId: string;
  offset: number;
}

/** An envelope that both sides have had. This side may have dropped its own copy. */
export interface Exchanged {
  transferId: string;
  indexFile: string;
  envelopeFile: string;
}

const openIfThere = (file: string) => unlessMissing(() => openSync(file, 'r'));

/** What bounds memory: the table holds this many chunks at most, in 7 MiB, and a quarter of that from one index. */
const TABLE_CHUNKS = 2 ** 18;
const CHUNKS_PER_INDEX = TABLE_CHUNKS / 4;

/**
 * The chunks that a peer has. Of a long index only every nth chunk, and the first of each file, is in the hash table.
 * The others are found by following on from a match, which also keeps a run of matches in one envelope.
 */
export class KnownChunks {
  private readonly indexes: IndexReader[] = [];
  private readonly envelopes = new Map<string, number>();
  private readonly fingerprints: Float64Array;
  /** For each slot, its index's number from 1, or 0 if it is free; and the record there. */
  private readonly indexNumbers: Uint16Array;
  private readonly recordNumbers: Uint32Array;
  private room = TABLE_CHUNKS;
  private last: { index: IndexReader; record: number } | undefined;

  /** The first index to list a chunk wins. Call {@link close} when done. */
  constructor(exchanged: Exchanged[]) {
    for (const { transferId, indexFile, envelopeFile } of exchanged) {
      const fd = openIfThere(indexFile);
      if (fd === undefined) continue;
      this.indexes.push(new IndexReader(transferId, fd));
      const envelope = openIfThere(envelopeFile);
      if (envelope !== undefined) this.envelopes.set(transferId, envelope);
    }
    const records = this.indexes.reduce((sum, index) => sum + index.records, 0);
    const slots = 2 * Math.min(records, TABLE_CHUNKS) + 1;
    this.fingerprints = new Float64Array(slots);
    this.indexNumbers = new Uint16Array(slots);
    this.recordNumbers = new Uint32Array(slots);
    this.indexes.forEach((index, number) => this.load(index, number + 1));
  }

  /** Each envelope that was indexed, and whether its bytes are still here. */
  get sources(): [transferId: string, isKept: boolean][] {
    return this.indexes.map(({ transferId }) => [transferId, this.envelopes.has(transferId)]);
  }

  private load(index: IndexReader, indexNumber: number): void {
    const every = Math.ceil(index.records / CHUNKS_PER_INDEX);
    for (let record = 0; record < index.records && this.room > 0; record++) {
      if (record % every !== 0 && !index.startsFile(record)) continue;
      const fingerprint = index.fingerprint(record);
      const slot = this.slotFor(fingerprint);
      if (this.indexNumbers[slot] !== 0) continue;
      this.fingerprints[slot] = fingerprint;
      this.indexNumbers[slot] = indexNumber;
      this.recordNumbers[slot] = record;
      this.room--;
    }
  }

  /** The slot that has this fingerprint, or else the free one where it would go. */
  private slotFor(fingerprint: number): number {
    const slots = this.fingerprints.length;
    let slot = (fingerprint >>> 0) % slots;
    while (this.indexNumbers[slot] !== 0 && this.fingerprints[slot] !== fingerprint) slot = (slot + 1) % slots;
    return slot;
  }

  /** Ask for an envelope's chunks in order. */
  find(fingerprint: number): Match | undefined {
    if (this.last?.index.fingerprint(this.last.record + 1) === fingerprint) {
      this.last.record++;
    } else {
      const slot = this.slotFor(fingerprint);
      const index = this.indexes[(this.indexNumbers[slot] ?? 0) - 1];
      if (!index) return undefined;
      this.last = { index, record: this.recordNumbers[slot] ?? 0 };
    }
    const { index, record } = this.last;
    const offset = index.offset(record);
    return offset >= 0 && offset < 2 ** 47 ? { transferId: index.transferId, offset } : undefined;
  }

  /** The bytes at a place, as far as this side still has them. */
  read({ transferId, offset }: Match, length: number): Buffer {
    const fd = this.envelopes.get(transferId);
    return fd === undefined ? Buffer.alloc(0) : readFully(fd, Buffer.allocUnsafe(length), offset);
  }

  close(): void {
    for (const fd of [...this.indexes.map(({ fd }) => fd), ...this.envelopes.values()]) closeSync(fd);
  }
}
