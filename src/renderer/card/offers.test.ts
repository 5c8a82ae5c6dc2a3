import { expect, test } from 'vitest';
import type { Transfer } from '../../core/store/transfer';
import { transferThrough } from '../../locales/testing/sample';
import { type Means, offersFor } from './offers';

const EVERYTHING: Means = { telegram: true, codex: true, hasPeers: true };
const offered = (transfer: Transfer, means = EVERYTHING) => Object.values(offersFor(transfer, means)).flat();
const arrival = (rest: Partial<Transfer> = {}) =>
  transferThrough(['received', 'unpacked'], { payloadDir: '/store/payload', ...rest });
const received = arrival();
const lostTo = (left: string[]) => offered(received).filter((action) => !left.includes(action));

test.each<[Partial<Means>, string[]]>([
  [{ telegram: false }, ['telegram']],
  [{ codex: false }, ['hand']],
  [{ hasPeers: false }, ['forward']],
])('with %j an arrival loses just %j', (missing, lost) => {
  expect(lostTo(offered(received, { ...EVERYTHING, ...missing }))).toEqual(lost);
});

test('nothing is offered that the engine does not allow', () => {
  expect(offered({ ...received, actions: [], payloadDir: null })).toEqual(['copyId']);
});

test('a note alone has no files to open, save or post', () => {
  const left = offered(arrival({ rootCount: 0, note: 'Hello' }));
  expect(lostTo(left)).toEqual(['open', 'save', 'telegram', 'reveal', 'copyPath']);
});

test('a send that was cancelled is retried, and one that arrived is sent again', () => {
  const again = (transfer: Transfer) => offered(transfer).filter((action) => ['retry', 'sendAgain'].includes(action));
  expect(again(transferThrough(['packed', 'cancelled'], { canResend: true }))).toEqual(['retry']);
  expect(again(transferThrough(['packed', 'handedOff', 'read']))).toEqual(['sendAgain']);
});

test('a card in a conversation offers all that a lone one does', () => {
  const inConversation = Object.values(offersFor(received, EVERYTHING, 'conversation')).flat();
  expect(inConversation.sort()).toEqual(offered(received).sort());
});

test('a file that was asked for has its own button to save it', () => {
  const buttons = (transfer: Transfer) => offersFor(transfer, EVERYTHING, 'conversation').start;
  expect(buttons(arrival({ answer: { path: 'logs/build.log', leftOut: 0 } }))).toEqual(['open', 'save']);
  expect(buttons(received)).toEqual(['open']);
});

test.each([
  ['manual', true],
  ['unknown-sender', true],
  ['hash-mismatch', false],
] as const)('release is offered after %s: %s', (reason, expected) => {
  const refused = transferThrough(['received', 'quarantined'], { refusal: { reason, detail: '' } });
  expect(offered(refused).includes('release')).toBe(expected);
});
