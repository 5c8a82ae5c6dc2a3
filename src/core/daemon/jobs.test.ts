import { expect, it } from 'vitest';
import { findRecord } from '../store/find';
import { addEvents } from '../store/write';
import { pairedSides, type Side, transferOne } from '../testing/sides';
import { runDueJobs } from './job-queues';
import { LOOP } from './rule-loop';

const problemOn = async (side: Side, id: string) => (await side.call('show', { id })).jobs?.[0]?.problem;

/** Leaves the timeline as a watcher would that was killed at this point of a job. */
function markStarted({ engine }: Side, id: string, job: 'rule' | 'review') {
  addEvents(engine.store(), findRecord(engine.store(), id), { event: 'jobStarted', job });
}

async function reviewDue() {
  const { codex, hermes } = await pairedSides();
  await codex.call('updatePeer', { name: 'hermes', autoReview: true });
  await codex.call('configure', { codexCommand: 'no-such-codex' });
  const { transferId: id } = await hermes.call('review', { paths: [hermes.write('a.txt', 'a')], timeoutSeconds: 0 });
  await codex.receive();
  async function verdicts() {
    await runDueJobs(codex.engine);
    return (await hermes.receive()).received.map(({ verdict }) => verdict);
  }
  return { codex, hermes, id, verdicts };
}

it('tells the lead when Codex is missing, and answers no more after that', async () => {
  const { codex, id, verdicts } = await reviewDue();
  expect(await verdicts()).toMatchObject([{ status: 'failed' }]);
  expect((await problemOn(codex, id))?.message).toContain('no-such-codex');
  expect(await verdicts()).toEqual([]);
});

it('does not answer again after a crash that came between the reply and the end of the job', async () => {
  const { codex, id, verdicts } = await reviewDue();
  markStarted(codex, id, 'review');
  await codex.call('reply', { id, verdict: { status: 'clean', summary: 'Before the crash', findings: [] } });
  expect(await verdicts()).toMatchObject([{ summary: 'Before the crash' }]);
});

it('gives up on a review that has been interrupted three times', async () => {
  const { codex, id, verdicts } = await reviewDue();
  for (let crashes = 0; crashes < 3; crashes++) markStarted(codex, id, 'review');
  expect(await verdicts()).toMatchObject([{ status: 'failed', summary: 'The review was interrupted 3 times.' }]);
});

it('reviews nothing once the lead has given the round up', async () => {
  const { codex, hermes, id, verdicts } = await reviewDue();
  await hermes.receive();
  await hermes.call('cancel', { id });
  expect(await verdicts()).toEqual([]);
  expect((await problemOn(codex, id))?.code).toBe('run-stopped');
});

it('leaves a round to the person once they have opted out', async () => {
  const { codex, id, verdicts } = await reviewDue();
  await codex.call('updatePeer', { name: 'hermes', autoReview: false });
  expect(await verdicts()).toEqual([]);
  expect((await problemOn(codex, id))?.code).toBe('job-withdrawn');
});

it('breaks off an endless exchange whose sends are not marked automatic', async () => {
  const { codex, hermes } = await pairedSides();
  await codex.call('updatePeer', { name: 'hermes', onArrival: { action: 'command', command: ['no-such-agent'] } });
  const problems = [];
  for (let exchange = 0; exchange <= LOOP.exchanges; exchange++) {
    const { id } = await transferOne(hermes, codex);
    await runDueJobs(codex.engine);
    problems.push((await problemOn(codex, id))?.code);
    await codex.call('send', { note: 'From an agent that was already running' });
  }
  expect(problems).toEqual([...Array<string>(LOOP.exchanges).fill('rule-missing'), 'rule-loop']);
});

it('runs the rule for every one of a burst, however many were sent the other way before', async () => {
  const { codex, hermes } = await pairedSides();
  await codex.call('updatePeer', { name: 'hermes', onArrival: { action: 'command', command: ['no-such-agent'] } });
  for (const side of [codex, hermes]) {
    for (let count = 0; count <= LOOP.exchanges; count++) await side.call('send', { note: 'One of many' });
  }
  const { received } = await codex.receive();
  await runDueJobs(codex.engine);
  const problems = await Promise.all(
    received.map(async ({ transferId }) => (await problemOn(codex, transferId))?.code),
  );
  expect(problems).toEqual(Array<string>(LOOP.exchanges + 1).fill('rule-missing'));
});
