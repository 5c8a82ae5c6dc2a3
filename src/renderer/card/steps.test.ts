import fc from 'fast-check';
import { expect, test } from 'vitest';
import { OUTGOING_STATES } from '../../core/store/state';
import type { Transfer } from '../../core/store/transfer';
import { english, transferThrough } from '../../locales/testing/sample';
import { stepsOf } from './steps';

const problem = { code: 'peer-offline', message: 'server is offline.' };
const MARKS = { done: '✓', active: '…', failed: '✗', open: '?' };

test.each<[Transfer['state'][], Partial<Transfer>, string]>([
  [['packed', 'queued'], { sending: true, problem }, 'Packed ✓ Queued … Verified there ? Read there ?'],
  [['packed'], { problem }, 'Packed ✓ Not sent ✗'],
  [['packed', 'handedOff'], {}, 'Packed ✓ Handed off ✓ Verified there ? Read there ?'],
  [['packed', 'handedOff', 'rejected'], {}, 'Packed ✓ Handed off ✓ Rejected there ✗'],
  [['packed', 'rejected'], {}, 'Packed ✓ Handed off ✓ Rejected there ✗'],
  [['packed', 'rejected', 'handedOff'], {}, 'Packed ✓ Handed off ✓ Verified there ? Read there ?'],
  [['packed', 'cancelled'], {}, 'Packed ✓ Cancelled ✗'],
  [['packed', 'cancelled', 'read'], {}, 'Packed ✓ Handed off ✓ Verified there ✓ Read there ✓'],
  [['received', 'quarantined'], {}, 'Received ✓ Quarantined ✗'],
])('%j %j is drawn as %s', (states, rest, drawn) => {
  const steps = stepsOf(english, transferThrough(states, rest));
  expect(steps.map(({ label, mark }) => `${label} ${MARKS[mark]}`).join(' ')).toBe(drawn);
});

test('a send is never drawn as verified or read without the peer’s word', () => {
  const history = fc.subarray([...OUTGOING_STATES], { minLength: 1 });
  const property = fc.property(history, fc.boolean(), (states, sending) => {
    const done = stepsOf(english, transferThrough(states, { sending })).flatMap((step) =>
      step.mark === 'done' ? step.label : [],
    );
    expect(done.includes('Read there')).toBe(states.includes('read'));
    expect(done.includes('Verified there')).toBe(states.includes('read') || states.includes('verified'));
  });
  fc.assert(property, { seed: 1 });
});
