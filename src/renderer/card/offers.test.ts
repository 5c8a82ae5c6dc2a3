import { expect, test } from 'vitest';
import type { Transfer } from '../../core/store/transfer';
import { transferThrough } from '../../locales/testing/sample';
import { type Means, offersFor } from './offers';

const EVERYTHING: Means = { telegram: true, codex: true, peers: ['p1'] };
const offered = (transfer: Transfer, means = EVERYTHING) => Object.values(offersFor(transfer, means)).flat();
const received = transferThrough(['received', 'unpacked'], { peerId: 'p1' });

test.each<[Partial<Means>, string[]]>([
  [{ telegram: false }, ['telegram']],
  [{ codex: false }, ['hand']],
  [{ peers: ['another'] }, ['reply']],
  [{ peers: [] }, ['reply', 'forward']],
])('with %j an arrival loses just %j', (missing, lost) => {
  const left = offered(received, { ...EVERYTHING, ...missing });
  expect(offered(received).filter((action) => !left.includes(action))).toEqual(lost);
});

test('a note alone has no files to open, save or post', () => {
  const left = offered({ ...received, rootCount: 0, note: 'Hello' });
  expect(offered(received).filter((action) => !left.includes(action))).toEqual([
    'open',
    'save',
    'telegram',
    'reveal',
    'copyPath',
  ]);
});

test('a send is retried only while its peer is there', () => {
  const cancelled = transferThrough(['packed', 'cancelled'], { canResend: true, peerId: 'p1' });
  expect(offered(cancelled)).toContain('retry');
  expect(offered(cancelled, { ...EVERYTHING, peers: [] })).not.toContain('retry');
});

test.each([
  ['manual', true],
  ['unknown-sender', true],
  ['hash-mismatch', false],
] as const)('release is offered after %s: %s', (reason, expected) => {
  const refused = transferThrough(['received', 'quarantined'], { refusal: { reason, detail: '' } });
  expect(offered(refused).includes('release')).toBe(expected);
});
