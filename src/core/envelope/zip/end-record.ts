import { malformed, failCheck } from '../refusal';
import { type Source, withSource } from './read';

const END = { signature: Buffer.from('PK\x05\x06'), size: 22 };
const LOCATOR = { signature: 0x07064b50, size: 20 };
const END64 = { signature: 0x06064b50, size: 56 };
const LOCAL_HEADER = Buffer.from('PK\x03\x04');
const LONGEST_COMMENT = 0xffff;

/** Each fact of the end record: its place and width there, and in the ZIP64 record that may repeat it. */
const FIELDS = {
  disk: [4, 2, 16, 4],
  directoryDisk: [6, 2, 20, 4],
  countOnDisk: [8, 2, 24, 8],
  count: [10, 2, 32, 8],
  directorySize: [12, 4, 40, 8],
  directoryStart: [16, 4, 48, 8],
} as const;

type Facts = Record<keyof typeof FIELDS, number>;

/** What the records that close a ZIP say, where they lie, and whether they agree with each other. */
interface Ending extends Facts {
  start: number;
  end: number;
  consistent: boolean;
}

export const readUInt = (bytes: Buffer, at: number, width: number) =>
  width === 8 ? Number(bytes.readBigUInt64LE(at)) : bytes.readUIntLE(at, width);

/** Everything near the end of the file that looks like an end record, last first. */
function* endings(source: Source): Generator<Ending> {
  const tailStart = Math.max(0, source.size - END.size - LONGEST_COMMENT - LOCATOR.size - END64.size);
  const tail = Buffer.from(source.view(tailStart, source.size - tailStart));
  for (let at = tail.length - END.size; at >= 0; at--) {
    at = tail.lastIndexOf(END.signature, at);
    if (at < 0) return;
    yield readEnding(tail, at, tailStart);
  }
}

function readEnding(tail: Buffer, at: number, tailStart: number): Ending {
  const locator = at - LOCATOR.size;
  const at64 = locator - END64.size;
  const zip64 = at64 >= 0 && tail.readUInt32LE(locator) === LOCATOR.signature;
  const start = tailStart + (zip64 ? at64 : at);
  let consistent =
    !zip64 ||
    (tail.readUInt32LE(at64) === END64.signature &&
      readUInt(tail, at64 + 4, 8) === END64.size - 12 &&
      tail.readUInt32LE(locator + 4) === 0 &&
      readUInt(tail, locator + 8, 8) === start &&
      tail.readUInt32LE(locator + 16) <= 1);
  const facts = Object.entries(FIELDS).map(([name, [place, width, place64, width64]]) => {
    const short = readUInt(tail, at + place, width);
    const value = zip64 ? readUInt(tail, at64 + place64, width64) : short;
    consistent &&= short === value || short === 256 ** width - 1;
    return [name, value];
  });
  const end = tailStart + at + END.size + tail.readUInt16LE(at + 20);
  return { ...(Object.fromEntries(facts) as Facts), start, end, consistent };
}

/** False for the end record of a ZIP stored inside the file, whose offsets count from its own start. */
const followsDirectory = (ending: Ending) => ending.directoryStart + ending.directorySize === ending.start;

/** Whether the file has been written to its end. A damaged envelope has; one that is still arriving has not. */
export function hasEndRecord(file: string): Promise<boolean> {
  return withSource(file, (source) => {
    const whole = [...endings(source)].filter((ending) => ending.end <= source.size);
    const startsAsZip = source.view(0, LOCAL_HEADER.length).equals(LOCAL_HEADER);
    return startsAsZip ? whole.some(followsDirectory) : whole.length > 0;
  });
}

/** Finds the ZIP's directory, and refuses a file that two readers could find different ones in. */
export function readEndRecord(source: Source): Pick<Facts, 'count' | 'directoryStart' | 'directorySize'> {
  const [ending] = endings(source);
  if (!ending || ending.end > source.size) malformed('it is cut short, or is not a ZIP');
  if (ending.end < source.size) {
    const facts = { expected: ending.end, actual: source.size };
    if (followsDirectory(ending) && source.view(ending.end, source.size - ending.end).every((byte) => byte === 0)) {
      const what = 'The ZIP is padded with zeros after its end, as bsdtar does when it writes to a pipe.';
      failCheck(
        'malformed-zip',
        `${what} Have it write the file itself: \`tar -a -cf NAME.zip manifest.json payload\`.`,
        facts,
      );
    }
    malformed('it is cut short, or has bytes after its end', facts);
  }
  if (!ending.consistent || ending.count !== ending.countOnDisk) malformed('its end records disagree');
  if (ending.disk !== 0 || ending.directoryDisk !== 0) malformed('it is one part of a split ZIP');
  if (!followsDirectory(ending)) {
    malformed('its directory is not where its end record says', {
      expected: ending.directoryStart,
      actual: ending.start - ending.directorySize,
    });
  }
  return ending;
}
