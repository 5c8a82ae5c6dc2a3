import fc from 'fast-check';
import { expect, it } from 'vitest';
import { eventsForAck } from '../outbox/acks';
import { noReplyOf, presentAck } from '../store/state';
import type { NewEvent, TimelineEvent } from '../store/timeline';
import { pairedSides, type Side } from '../testing/sides';
import { runDueJobs } from './job-queues';

const setRule = (side: Side, script: string, reply = true) =>
  side.call('updatePeer', {
    name: 'hermes',
    onArrival: { action: 'command', command: [process.execPath, '-e', script], reply },
  });

/** hermes has sent a note, which codex has collected, and for which codex has this rule. */
async function asked(script: string, { reply = true, automatic = false } = {}) {
  const { codex, hermes } = await pairedSides();
  await setRule(codex, script, reply);
  const { transferId: id } = await hermes.call('send', { note: 'Well?', automatic });
  await codex.receive();
  async function outcome() {
    await runDueJobs(codex.engine);
    await codex.receive();
    return hermes.call('wait', { id, for: 'reply', timeoutSeconds: 0 }).then(
      ({ note }) => note,
      (error: unknown) => (error as { advice: { params: { cause?: string } } }).advice.params.cause ?? 'waiting',
    );
  }
  return { codex, hermes, id, outcome };
}

it.each([
  ['process.exit(1)', true, 'rule-failed'],
  ['console.log(" ")', true, 'rule-no-answer'],
  ['process.exit(1)', false, 'waiting'],
])('after `%s`, with reply %s, the sender is left with %s', async (script, reply, expected) => {
  expect(await (await asked(script, { reply })).outcome()).toBe(expected);
});

it('tells the sender when the rule is turned off, or stops replying, before it runs', async () => {
  const [off, silent] = await Promise.all([asked(''), asked('')]);
  await off.codex.call('updatePeer', { name: 'hermes', onArrival: null });
  await setRule(silent.codex, '', false);
  expect([await off.outcome(), await silent.outcome()]).toEqual(['job-withdrawn', 'job-withdrawn']);
  await expect(off.codex.call('rerun', { id: off.id })).rejects.toMatchObject({ code: 'no-rule' });
});

it('tells a rule that what it sent sets off no rule, which can still be run by hand', async () => {
  const { codex, id, outcome } = await asked('console.log("Yes")', { automatic: true });
  expect(await outcome()).toBe('automatic');
  await codex.call('rerun', { id });
  expect(await outcome()).toBe('Yes');
});

it('is news once, though a later ack repeats the cause', async () => {
  const { codex, hermes, id, outcome } = await asked('process.exit(1)');
  await outcome();
  await codex.call('read', { id });
  await hermes.receive();
  const { state, noReply, events } = await hermes.call('show', { id });
  const told = events.filter(({ event }) => event === 'noReply');
  expect([state, noReply?.code, told.length]).toEqual(['read', 'rule-failed', 1]);
});

it('tells the sender of a delete that came before the rule, and of its undoing', async () => {
  const { codex, id, outcome } = await asked('console.log("Yes")');
  await codex.call('deleteMany', { ids: [id], undoable: true });
  expect(await outcome()).toBe('deleted');
  await codex.call('undelete', { refs: [id] });
  expect(await outcome()).toBe('Yes');
});

it('reports a second failure to whoever ran it again, and a reply by hand clears the warning', async () => {
  const { codex, hermes, id, outcome } = await asked('process.exit(1)');
  const warnings = () =>
    Promise.all([codex, hermes].map(async (side) => (await side.call('doctor', {})).problems.map(({ code }) => code)));
  await outcome();
  await setRule(codex, '');
  await expect(codex.call('rerun', { id })).rejects.toMatchObject({ code: 'rule-no-answer' });
  expect([await outcome(), await warnings()]).toEqual(['rule-no-answer', [['last-rule-failed'], ['no-reply']]]);
  await codex.call('reply', { id, note: 'By hand' });
  expect([await outcome(), await warnings()]).toEqual(['By hand', [[], []]]);
});

it.each([
  ['delete', 'deleted there'],
  ['quarantine', 'rejected'],
] as const)('fails a review whose request meets %s', async (operation, cause) => {
  const { codex, hermes } = await pairedSides();
  const request = { paths: [hermes.write('a.txt', 'a')], timeoutSeconds: 0 };
  const { transferId: id } = await hermes.call('review', request);
  await codex.receive();
  await codex.call('reply', { id, note: 'Later' });
  expect(await hermes.call('review', request)).toMatchObject({
    outcome: 'waiting',
    repliesWithoutVerdict: { length: 1 },
  });
  await codex.call(operation, { id });
  const { outcome, summary } = await hermes.call('review', request);
  expect([outcome, summary]).toEqual(['failed', expect.stringContaining(cause)]);
});

it('says nothing of deleting a review that has been answered', async () => {
  const { codex, hermes } = await pairedSides();
  const { transferId: id } = await hermes.call('review', { paths: [hermes.write('a.txt', 'a')], timeoutSeconds: 0 });
  await codex.receive();
  await codex.call('reply', { id, verdict: { status: 'clean', summary: '', findings: [] } });
  hermes.intercept();
  await codex.call('delete', { id });
  await codex.receive();
  expect(hermes.intercept()).toEqual([]);
});

it('leaves both sides agreeing on whether a reply is coming, in whatever order the acks arrive', () => {
  const steps = fc.constantFrom<NewEvent>(
    { event: 'read' },
    { event: 'noReply', code: 'rule-failed', message: 'First' },
    { event: 'noReply', code: 'deleted', message: 'Second' },
    { event: 'jobDue', job: 'rule' },
    { event: 'undeleted' },
  );
  const dated = (events: NewEvent[]): TimelineEvent[] =>
    events.map((entry) => ({ at: '2026-01-01T00:00:00Z', ...entry }));
  const facts = { peer: 'hermes', envelopeSha256: 'hash', envelopeBytes: 1 };
  const property = fc.property(fc.array(steps), fc.array(fc.nat()), fc.nat(), (history, picks, place) => {
    const theirs = dated([{ event: 'unpacked' }, ...history]);
    const lengths = picks.map((pick) => 1 + (pick % theirs.length));
    const ours = dated([{ event: 'packed', ...facts, identity: 'proven' }, { event: 'handedOff' }]);
    for (const length of lengths.toSpliced(place % (lengths.length + 1), 0, theirs.length)) {
      const ack = { state: 'verified' as const, ...presentAck(theirs.slice(0, length)), ...facts };
      ours.push(...dated(eventsForAck(ours, { ...ack, transferId: 'id', messageId: 'id' }, 'proven') ?? []));
    }
    expect(noReplyOf({ area: 'outbox', events: ours })).toEqual(noReplyOf({ area: 'inbox', events: theirs }));
  });
  fc.assert(property, { seed: 19, numRuns: 300 });
});
