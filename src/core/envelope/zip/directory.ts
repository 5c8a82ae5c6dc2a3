import { isUtf8 } from 'node:buffer';
import yauzl from 'yauzl';
import type { Pause } from '../../system/pace';
import { PAYLOAD_PREFIX } from '../manifest';
import { checkPath, PathTree } from '../paths';
import { checkLimit, malformed, quoted, failCheck, Refused, ZIP_BY_HAND } from '../refusal';
import { readEndRecord, readUInt } from './end-record';
import { type Entry, METHOD, type Source } from './read';

const RECORD_SIZE = 46;
const DISK_FIELD = 34;
const FLAG = { encrypted: 0x2041, patch: 0x20 };
const FILE_TYPE = { unstated: 0, folder: 0o04, file: 0o10 };
const OTHER_METHODS: Partial<Record<number, string>> = {
  9: 'Deflate64, which Windows Explorer picks for large files',
  12: 'bzip2',
  14: 'LZMA',
  93: 'Zstandard',
  95: 'XZ',
};

/** Names that break the path rules through a tool's habit, which no renaming of files would fix. */
const HABITS: [RegExp, string][] = [
  [/^payload\\/, "has backslashes between its folders, as Windows PowerShell's Compress-Archive writes them"],
  [/^\.\//, 'starts with "./", as tar writes it when given "."'],
];

/** Serves yauzl's many small reads from the source's buffer. */
class BufferedReader extends yauzl.RandomAccessReader {
  constructor(private readonly source: Source) {
    super();
  }

  override read(into: Buffer, at: number, length: number, from: number, done: (error: null, count: number) => void) {
    done(null, this.source.view(from, length).copy(into, at));
  }
}

/** Lists a ZIP's entries in the order of their data, having checked their names and that every byte is accounted for. */
export async function readEntries(source: Source, pause: Pause): Promise<Entry[]> {
  const { count, directoryStart, directorySize } = readEndRecord(source);
  checkLimit('entries', count);
  checkLimit('directory', directorySize);
  try {
    const options = { autoClose: false, decodeStrings: false, validateEntrySizes: false };
    const zip = await yauzl.fromRandomAccessReaderPromise(new BufferedReader(source), source.size, options);
    const entries: Entry[] = [];
    const names = { payload: new PathTree(), other: new PathTree() };
    let position = directoryStart;
    for await (const record of zip.eachEntry()) {
      const entry = toEntry(record);
      checkName(entry, names);
      if (source.view(position + DISK_FIELD, 2).readUInt16LE() !== 0) malformed('it is one part of a split ZIP');
      position += RECORD_SIZE + record.fileNameLength + record.extraFieldLength + record.fileCommentLength;
      if (position > directoryStart + directorySize) break;
      entries.push(entry);
      await pause();
    }
    if (position !== directoryStart + directorySize) malformed('its directory does not match its count of entries');

    entries.sort((a, b) => a.start - b.start);
    if ((entries[0]?.start ?? directoryStart) !== 0) malformed('it has bytes before its first entry');
    for (const [index, entry] of entries.entries()) {
      checkLocalRecord(source, entry, entries[index + 1]?.start ?? directoryStart);
      await pause();
    }
    return entries;
  } catch (error) {
    return blame(error);
  }
}

/** yauzl's complaints are bare errors. Any other (the disk's, an abort, a refusal) passes through. */
function blame(error: unknown): never {
  if (!(error instanceof Error) || error instanceof Refused || 'code' in error) throw error;
  if (error.message.includes('encryption')) encrypted('An entry');
  malformed(error.message);
}

function encrypted(what: string, facts?: { path: string }): never {
  failCheck('encrypted-entry', `${what} is encrypted, so it cannot be checked. Send it without a password.`, facts);
}

function toEntry(record: yauzl.Entry): Entry {
  const { generalPurposeBitFlag: flags, compressionMethod: method, compressedSize, uncompressedSize: size } = record;
  const name = record.fileNameRaw.toString();
  const type = record.externalFileAttributes >>> 28;
  const facts = { path: name };
  if (flags & FLAG.encrypted || method === METHOD.aes) encrypted(quoted(name), facts);
  if (type !== FILE_TYPE.file && type !== FILE_TYPE.folder && type !== FILE_TYPE.unstated) {
    failCheck(
      'special-entry',
      `${quoted(name)} is a link or another special file. Send only files and folders.`,
      facts,
    );
  }
  if (!isUtf8(record.fileNameRaw)) {
    failCheck(
      'unsafe-path',
      `The name ${quoted(name)} is not UTF-8. Pack it with a tool that writes UTF-8 names.`,
      facts,
    );
  }
  if ((method !== METHOD.stored && method !== METHOD.deflated) || flags & FLAG.patch) {
    const packed = `${quoted(name)} is compressed with ${OTHER_METHODS[method] ?? `method ${method}`}`;
    const detail = `${packed}, and an envelope's entries must be stored or deflated. ${ZIP_BY_HAND}`;
    failCheck('malformed-zip', detail, { ...facts, expected: '0 or 8', actual: method });
  }
  if (method === METHOD.stored && compressedSize !== size) malformed(`${quoted(name)} has two sizes`, facts);
  if (type === FILE_TYPE.folder && !name.endsWith('/')) malformed(`${quoted(name)} is marked as a folder`, facts);
  checkExtraFields(record.extraFields, record.fileNameRaw);
  return {
    name,
    flags,
    method,
    time: record.lastModFileDate * 0x10000 + record.lastModFileTime,
    crc: record.crc32,
    size,
    compressedSize,
    start: record.relativeOffsetOfLocalHeader,
    dataStart: 0,
  };
}

/** Payload names are checked as the manifest spells them, since that is the form that the limits count. */
function checkName({ name }: Entry, names: Record<'payload' | 'other', PathTree>): void {
  for (const [pattern, habit] of HABITS) {
    if (pattern.test(name))
      failCheck('unsafe-path', `The entry ${quoted(name)} ${habit}. ${ZIP_BY_HAND}`, { path: name });
  }
  const inPayload = name.startsWith(PAYLOAD_PREFIX) && name !== PAYLOAD_PREFIX;
  const isFolder = name.endsWith('/');
  const path = name.slice(inPayload ? PAYLOAD_PREFIX.length : 0, isFolder ? -1 : undefined);
  checkPath(path);
  names[inPayload ? 'payload' : 'other'].add(path, isFolder ? 'folder' : 'file');
}

const EXTRA = { zip64: 0x0001, unicodePath: 0x7075 };
const HAS_DESCRIPTOR = 0x8;
const DESCRIPTOR_SIGNATURE = 0x08074b50;
const LOCAL_HEADER = { signature: 0x04034b50, size: 30 };
const SEE_ZIP64 = 0xffffffff;
const ZIP64_SIZES = [
  { fact: 'size', at: 0 },
  { fact: 'compressedSize', at: 8 },
] as const;

/** A data descriptor's length tells its form: with or without a signature, and the width of its sizes. */
const DESCRIPTORS: Partial<Record<number, { crcAt: number; width: number }>> = {
  12: { crcAt: 0, width: 4 },
  16: { crcAt: 4, width: 4 },
  20: { crcAt: 0, width: 8 },
  24: { crcAt: 4, width: 8 },
};

/** Refuses extra fields that would let another reader see another name or size. */
function checkExtraFields(fields: yauzl.ExtraField[], name: Buffer): void {
  if (fields.length === 0) return;
  const [paths, sizes] = [EXTRA.unicodePath, EXTRA.zip64].map((id) => fields.filter((field) => field.id === id));
  if (paths?.some(({ data }) => !data.subarray(5).equals(name)) || (sizes && sizes.length > 1)) {
    const path = name.toString();
    malformed(`${quoted(path)} has a second name or size in an extra field`, { path });
  }
}

/** yauzl can read these too, but takes two promises and three buffers over each. */
function readLocalHeader(source: Source, { start, name }: Entry) {
  const fixed = source.view(start, LOCAL_HEADER.size);
  if (fixed.length < LOCAL_HEADER.size || fixed.readUInt32LE() !== LOCAL_HEADER.signature) {
    malformed(`${quoted(name)} is not where the directory says`, { path: name });
  }
  const nameEnd = LOCAL_HEADER.size + fixed.readUInt16LE(26);
  const length = nameEnd + fixed.readUInt16LE(28);
  const bytes = source.view(start, length);
  return {
    flags: bytes.readUInt16LE(6),
    method: bytes.readUInt16LE(8),
    time: bytes.readUInt32LE(10),
    crc: bytes.readUInt32LE(14),
    compressedSize: bytes.readUInt32LE(18),
    size: bytes.readUInt32LE(22),
    name: bytes.subarray(LOCAL_HEADER.size, nameEnd),
    extras: length > nameEnd ? yauzl.parseExtraFields(bytes.subarray(nameEnd)) : [],
    dataStart: start + length,
  };
}

/** Checks that an entry's local header and descriptor agree with the directory, and that it ends just at `end`. */
function checkLocalRecord(source: Source, entry: Entry, end: number): void {
  const header = readLocalHeader(source, entry);
  checkExtraFields(header.extras, header.name);
  if (!header.name.equals(Buffer.from(entry.name))) disagree(entry, 'name', header.name.toString());
  agree(entry, 'flags', header.flags);
  agree(entry, 'method', header.method);
  agree(entry, 'time', header.time);

  const deferred = (entry.flags & HAS_DESCRIPTOR) !== 0;
  const zip64 = header.extras.find((field) => field.id === EXTRA.zip64 && field.data.length >= 16)?.data;
  const agreeIfStated = (fact: keyof Entry, value: number) => {
    if (!deferred || value !== 0) agree(entry, fact, value);
  };
  agreeIfStated('crc', header.crc);
  for (const { fact, at } of ZIP64_SIZES) {
    if (zip64) agreeIfStated(fact, readUInt(zip64, at, 8));
    if (!zip64 || header[fact] !== SEE_ZIP64) agreeIfStated(fact, header[fact]);
  }

  entry.dataStart = header.dataStart;
  const dataEnd = entry.dataStart + entry.compressedSize;
  if (deferred) checkDescriptor(source, entry, dataEnd, end);
  else if (dataEnd !== end) misplaced(entry, dataEnd, end);
}

function checkDescriptor(source: Source, entry: Entry, start: number, end: number): void {
  const { crcAt, width } = DESCRIPTORS[end - start] ?? misplaced(entry, start, end);
  const bytes = source.view(start, end - start);
  if (bytes.length < end - start || (crcAt > 0 && bytes.readUInt32LE() !== DESCRIPTOR_SIGNATURE)) {
    misplaced(entry, start, end);
  }
  agree(entry, 'crc', bytes.readUInt32LE(crcAt));
  agree(entry, 'compressedSize', readUInt(bytes, crcAt + 4, width));
  agree(entry, 'size', readUInt(bytes, crcAt + 4 + width, width));
}

function agree(entry: Entry, fact: keyof Entry, actual: number): void {
  if (entry[fact] !== actual) disagree(entry, fact, actual);
}

function disagree(entry: Entry, fact: keyof Entry, actual: number | string): never {
  const facts = { path: entry.name, expected: entry[fact], actual };
  malformed(`the records of ${quoted(entry.name)} disagree about its ${fact}`, facts);
}

function misplaced({ name }: Entry, expected: number, actual: number): never {
  const fault =
    actual < expected ? 'overlaps the next record' : 'is followed by bytes that the directory does not list';
  malformed(`${quoted(name)} ${fault}`, { path: name, expected, actual });
}
