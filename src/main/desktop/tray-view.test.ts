import { expect, test } from 'vitest';
import { english, transferThrough } from '../../locales/testing/sample';
import { type Status, status } from '../status/status';
import { trayView } from './tray-view';

const viewOf = (changes: Partial<Status>) => trayView(english, { ...status.getState(), ...changes });

test('the icon shows work before a problem, and a problem before unread transfers', () => {
  const unread = { counts: { unread: 2, quarantine: 0 } };
  const problem = { ...unread, problems: [{ code: 'disk-full', message: 'The disk is full.' }] };
  const busy = { ...problem, work: [{ transferId: 'a', direction: 'in' as const, peer: 'hermes', heardAt: 0 }] };
  expect([{}, unread, problem, busy].map((each) => viewOf(each).state)).toEqual(['idle', 'unread', 'problem', 'busy']);
  expect(viewOf(unread).tooltip).toBe('Waybill · 2 new');
});

test('a peer’s note is one short, plain line in the menu', () => {
  const recent = [transferThrough(['received', 'unpacked'], { note: `R&D \u202E${'가'.repeat(99)}\nQuit Waybill` })];
  expect(viewOf({ recent }).recent[0]?.label).toBe(`↓ R&&D <U+202E>${'가'.repeat(35)}… · New`);
});

test('the menu says where a send stands now, not the furthest that it ever got', () => {
  const problem = { code: 'peer-refuses', message: 'No.' };
  const recent = [
    transferThrough(['packed', 'queued'], { problem, sending: true }),
    transferThrough(['packed', 'failed'], { problem }),
    transferThrough(['packed', 'rejected', 'handedOff']),
    transferThrough(['packed', 'verified'], { noReply: { code: 'deleted', message: '' } }),
  ];
  const states = viewOf({ recent }).recent.map(({ label }) => label.split(' · ')[1]);
  expect(states).toEqual(['Queued', 'Not sent', 'Handed off', 'No reply is coming']);
});
