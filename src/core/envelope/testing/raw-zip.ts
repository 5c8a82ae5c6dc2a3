import { crc32, deflateRawSync } from 'node:zlib';
import type { Entry } from '../zip/read';

/** The facts that a ZIP states more than once about an entry. */
type Stated = Omit<Entry, 'name' | 'start' | 'dataStart'> & { name: string | Buffer; extra: Buffer };

/** One entry. Everything past `data` bends a record out of shape, or picks one of its legal forms. */
export interface RawEntry {
  name: string | Buffer;
  data?: string | Buffer;
  deflate?: boolean;
  /** The length of its data descriptor, if it has one. */
  descriptor?: 12 | 16 | 20 | 24;
  zip64?: boolean;
  mode?: number;
  /** Replaces the bytes stored for it. */
  body?: Buffer;
  /** Bytes that follow it and belong to nothing. */
  gap?: Buffer;
  /** Left out of the directory. */
  unlisted?: boolean;
  /** Where the directory says that it starts. */
  start?: number;
  /** Facts to state wrongly: in every record, in the local header alone, or in the descriptor alone. */
  stated?: Partial<Stated>;
  local?: Partial<Stated>;
  trailing?: Partial<Stated>;
}

const SEE_ZIP64 = 0xffffffff;

/** Little-endian integers, each given as its width and value. */
export function fields(...values: [width: number, value: number][]): Buffer {
  return Buffer.concat(
    values.map(([width, value]) => {
      const bytes = Buffer.alloc(8);
      bytes.writeBigUInt64LE(BigInt(value));
      return bytes.subarray(0, width);
    }),
  );
}

/** The run of fields that the local header and the directory share, then the name and extra fields. */
function shared(facts: Stated, zip64 = false): [Buffer, Buffer] {
  const { flags, method, time, crc, size, compressedSize } = facts;
  const name = Buffer.from(facts.name);
  const extra = Buffer.concat([
    facts.extra,
    zip64 ? fields([2, 1], [2, 16], [8, size], [8, compressedSize]) : fields(),
  ]);
  const sizes = zip64 ? fields([4, SEE_ZIP64], [4, SEE_ZIP64]) : fields([4, compressedSize], [4, size]);
  const head = fields([2, zip64 ? 45 : 20], [2, flags], [2, method], [4, time], [4, crc]);
  return [Buffer.concat([head, sizes, fields([2, name.length], [2, extra.length])]), Buffer.concat([name, extra])];
}

function descriptor(length: number, { crc, compressedSize, size }: Stated): Buffer {
  const width = length > 16 ? 8 : 4;
  return fields([4, 0x08074b50], [4, crc], [width, compressedSize], [width, size]).subarray(-length);
}

/** Writes a ZIP record by record, so that a test can get any one of them wrong. */
export function buildZip(
  entries: RawEntry[],
  { count, comment = '' }: { count?: number; comment?: string } = {},
): Buffer {
  const records: Buffer[] = [];
  const directory: Buffer[] = [];
  let position = 0;
  for (const entry of entries) {
    const data = Buffer.from(entry.data ?? '');
    const body = entry.body ?? (entry.deflate ? deflateRawSync(data) : data);
    const facts: Stated = {
      name: entry.name,
      flags: entry.descriptor ? 0x808 : 0x800,
      method: entry.deflate ? 8 : 0,
      time: 0x5c210000,
      crc: data.length > 0 ? crc32(data) : 0,
      size: data.length,
      compressedSize: body.length,
      extra: fields(),
      ...entry.stated,
    };
    const deferred = entry.descriptor && { crc: 0, size: 0, compressedSize: 0 };
    const record = Buffer.concat([
      fields([4, 0x04034b50]),
      ...shared({ ...facts, ...deferred, ...entry.local }, entry.zip64),
      body,
      entry.descriptor ? descriptor(entry.descriptor, { ...facts, ...entry.trailing }) : fields(),
      entry.gap ?? fields(),
    ]);
    const [head, tail] = shared(facts, entry.zip64);
    const mode = entry.mode ?? (entry.name.toString().endsWith('/') ? 0o40755 : 0o100644);
    const place = fields([6, 0], [2, 0], [2, mode], [4, entry.start ?? position]);
    if (!entry.unlisted) directory.push(Buffer.concat([fields([4, 0x02014b50], [2, 0x31e]), head, place, tail]));
    records.push(record);
    position += record.length;
  }

  const listing = Buffer.concat(directory);
  const total = count ?? directory.length;
  records.push(listing);
  if (total >= 0xffff || entries.some((entry) => entry.zip64)) {
    records.push(
      fields(
        [4, 0x06064b50],
        [8, 44],
        [2, 45],
        [2, 45],
        [8, 0],
        [8, total],
        [8, total],
        [8, listing.length],
        [8, position],
      ),
      fields([4, 0x07064b50], [4, 0], [8, position + listing.length], [4, 1]),
    );
  }
  const short = Math.min(total, 0xffff);
  const end = fields(
    [4, 0x06054b50],
    [4, 0],
    [2, short],
    [2, short],
    [4, listing.length],
    [4, position],
    [2, comment.length],
  );
  return Buffer.concat([...records, end, Buffer.from(comment, 'latin1')]);
}
