import { MAX_IMAGE_BYTES, MAX_TEXT_BYTES } from '../../src/cli/mcp/file-content';
import { MOST_REFERENCES } from '../../src/core/compact/format';
import { MOST_ANCESTORS, MOST_LINKS, MOST_PARENTS } from '../../src/core/envelope/project';
import { LIMITS } from '../../src/core/envelope/refusal';
import { DEFAULT_PREFERENCES } from '../../src/core/settings/schema';
import { MOST_WAITING } from '../../src/core/shares/backlog';
import { KEPT_ENVELOPE_BYTES } from '../../src/core/store/record';
import { MOST_CONNECTIONS } from '../../src/core/transport/direct/http';
import { MOST_MERGE_BYTES } from '../../src/core/workcopy/byte-finder';
import { MOST_DIFF_BYTES } from '../../src/core/workcopy/patch';
import { capitalised, table } from './table';

const count = (value: number) => value.toLocaleString('en');

function bytes(value: number): string {
  const power = [3, 2, 1].find((each) => value % 1024 ** each === 0) ?? 0;
  return `${count(value / 1024 ** power)} ${['bytes', 'KiB', 'MiB', 'GiB'][power] ?? ''}`;
}

const envelopeRows = Object.values(LIMITS).map(({ most, of, fix }) => [
  'An envelope',
  capitalised(of),
  of.startsWith('bytes') ? bytes(most) : count(most),
  `Refused. ${fix}`,
]);

const { maxUnpackedBytes, codexTimeoutSeconds } = DEFAULT_PREFERENCES;

/** A figure that is written out here belongs to a constant that its module keeps to itself. */
const ROWS = [
  ['A transfer', 'Unpacked size', bytes(maxUnpackedBytes), 'Refused, unless both sides raise `maxUnpackedBytes`'],
  ...envelopeRows,
  ['A version', 'Links', count(MOST_LINKS), 'Refused'],
  ['A version', 'Parents', count(MOST_PARENTS), 'Refused'],
  ['A version', 'Listed ancestors', count(MOST_ANCESTORS), 'Refused'],
  ['A compact stream', 'Envelopes that it refers to', count(MOST_REFERENCES), 'Refused'],
  ['A merge', 'Size of a file', bytes(MOST_MERGE_BYTES), 'If both sides changed it, it is a conflict'],
  ['A diff', 'Size of a file', bytes(MOST_DIFF_BYTES), 'Only its sizes are shown'],
  ['The sender’s copy', 'Size of an envelope', bytes(KEPT_ENVELOPE_BYTES), 'Dropped once the peer has verified it'],
  ['Secrets', 'Size of a file known by content', '64 KiB', 'Known only by name. Settings and key files: the first MiB'],
  ['Search', 'Size of a text file', '256 kB', 'Found only by name, as are all but a transfer’s first 5,000'],
  ['A run', 'Time', `${codexTimeoutSeconds / 60} minutes`, 'Stopped, unless the rule has a longer `--timeout`'],
  ['A run', 'A command’s output', '16 MiB', 'The run fails'],
  ['Rules', 'Runs at once', '4', 'The others wait'],
  ['`get`', 'Requests waiting, or answers unconfirmed, per peer', count(MOST_WAITING), 'Refused as busy'],
  ['Pairing', 'Requests', '20, for a week', 'The oldest is dropped'],
  ['A direct peer', 'Connections, each way', count(MOST_CONNECTIONS.perPeer), 'The oldest is closed'],
  ['A direct peer', 'Handshakes at once', count(MOST_CONNECTIONS.unproven), 'The oldest is closed'],
  ['MCP’s `read`', 'Size of a text file', bytes(MAX_TEXT_BYTES), 'It gives the path'],
  ['MCP’s `read`', 'Size of an image', `${MAX_IMAGE_BYTES / 1e6} MB`, 'It gives the path'],
  ['The viewer', 'Size of a file', '256 MiB', 'Left to another program. Over 64 MiB it opens on request'],
  ['Telegram', 'Size of a file', '50 MiB', 'Nothing is posted. Your own `--api-root` takes 2,000 MiB'],
  ['Telegram', 'Files', '100', 'Nothing is posted'],
];

export const limitsTable = () => table(['In', 'Limit on', 'At most', 'Past it'], ROWS);
