import { existsSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { runDueJobs } from '../daemon/job-queues';
import { eventsForAck } from '../outbox/acks';
import { findRecord } from '../store/find';
import { presentAck, runOf } from '../store/state';
import type { NewEvent, TimelineEvent } from '../store/timeline';
import { addEvents } from '../store/write';
import { isOverdue } from '../text/format';
import { deskAndWorker } from './testing/worker';

const FILES = { 'a.txt': 'a' };
const UNTIL_STOPPED = 'echo b > b.txt; sleep 60';

describe.skipIf(process.platform === 'win32')('stopping a task', () => {
  async function working() {
    const sides = await deskAndWorker(FILES);
    const id = await sides.give(UNTIL_STOPPED);
    await sides.server.receive();
    const running = runDueJobs(sides.server.engine);
    await expect.poll(() => sides.hasMade(id, 'b.txt')).toBe(true);
    await sides.desk.receive();
    return { ...sides, id, running };
  }

  it.each(['desk', 'server'] as const)('from the %s ends its run, and the work so far comes back', async (from) => {
    const sides = await working();
    const { id, server, running, serve, replyTo, stateOf } = sides;
    expect(await stateOf(id)).toBe('working');
    const { run } = { run: undefined, ...(await sides[from].call('cancel', { id })) };
    expect(run).toMatchObject(from === 'desk' ? { state: 'working', stopping: true } : { state: 'stopped' });
    await server.receive();
    await running;
    await serve();
    expect(await replyTo(id)).toMatchObject({
      note: 'Unfinished. The run was stopped.',
      unfinished: true,
      changeCount: 1,
    });
    expect((await sides.desk.call('show', { id })).run).toEqual({
      state: 'stopped',
      since: expect.any(String) as string,
    });
  });

  it('that waits behind another ends it at once, and leaves the other at work', async () => {
    const { id, desk, server, give, stateOf, running } = await working();
    const second = await give('true');
    await server.receive();
    await desk.receive();
    await desk.call('cancel', { id: second });
    await server.receive();
    const rest = runDueJobs(server.engine);
    await expect
      .poll(() =>
        server
          .receive()
          .then(desk.receive)
          .then(() => stateOf(second)),
      )
      .toBe('stopped');
    expect(await stateOf(id)).toBe('working');
    await server.call('cancel', { id });
    await Promise.all([running, rest]);
  });

  it.each(['before', 'after'])(
    'runs nothing if the stop arrives %s the task, with no watcher between them',
    async (when) => {
      const { desk, server, give, serve, replyTo, stateOf } = await deskAndWorker(FILES);
      const ran = path.join(server.root, 'ran');
      const id = await give(`touch ${ran}`);
      const task = server.intercept();
      await desk.call('cancel', { id });
      const stop = server.intercept();
      server.land(...(when === 'before' ? stop : task));
      await server.receive();
      server.land(...(when === 'before' ? task : stop));
      // The runner collects a stop that has landed.
      if (when === 'after') await runDueJobs(server.engine);
      await serve();
      expect([await stateOf(id), existsSync(ran)]).toEqual(['stopped', false]);
      await expect(replyTo(id)).rejects.toMatchObject({ code: 'no-reply' });

      await server.call('rerun', { id });
      expect(existsSync(ran)).toBe(true);
    },
  );

  it.each([
    ['in order', [0, 1, 2]],
    ['the withdrawal last', [0, 2, 1]],
    ['the stop last', [1, 2, 0]],
  ])('is taken back by `resend`, with the messages arriving %s', async (_, order) => {
    const { desk, server, give, serve, replyTo } = await deskAndWorker(FILES);
    const id = await give('echo Done');
    server.intercept();
    await desk.call('cancel', { id });
    const stop = server.intercept();
    await desk.call('resend', { id });
    const resent = server.intercept();
    const isTask = (letter: (typeof resent)[number]) => letter.name.includes(id);
    const letters = [stop, resent.filter((one) => !isTask(one)), resent.filter(isTask)];
    for (const at of order) {
      server.land(...(letters[at] ?? []));
      await server.receive();
      if (order.at(-1) !== 0) await serve();
    }
    await serve();
    expect((await replyTo(id)).note).toBe('Done');
  });

  it('that nobody runs any more is not said to be working past its time limit', async () => {
    const { desk, server, give } = await deskAndWorker(FILES);
    const id = await give('true');
    await server.receive();
    const store = server.engine.store();
    addEvents(store, findRecord(store, id), { event: 'jobStarted', job: 'rule', limitSeconds: 600 });
    await server.receive();
    await desk.receive();
    const isOverdueIn = async (side: typeof desk, minutes: number) =>
      isOverdue((await side.call('show', { id })).run, Date.now() + minutes * 60_000);
    expect([await isOverdueIn(server, 0), await isOverdueIn(desk, 10), await isOverdueIn(desk, 16)]).toEqual([
      true,
      false,
      true,
    ]);
  });

  it('that has just replied changes nothing', async () => {
    const { desk, server, give, serve, replyTo } = await deskAndWorker(FILES);
    const id = await give('echo Done');
    await server.receive();
    await desk.receive();
    await runDueJobs(server.engine);
    await desk.call('cancel', { id });
    await serve();
    expect([(await replyTo(id)).unfinished, (await desk.call('show', { id })).run?.stopping]).toEqual([
      undefined,
      undefined,
    ]);
    expect((await server.call('show', { id })).run?.state).toBe('done');
    await expect(server.call('cancel', { id })).rejects.toMatchObject({ code: 'run-ended' });
  });

  it('is not possible for a sender whose transfer set off a rule that doesn’t reply', async () => {
    const { desk, server, serve, stateOf } = await deskAndWorker(FILES);
    const ran = path.join(server.root, 'ran');
    await server.call('updatePeer', { name: desk.name, onArrival: { action: 'command', command: ['touch', ran] } });
    const { transferId: id } = await desk.call('send', { note: 'File this' });
    await desk.call('cancel', { id });
    await serve();
    expect([await stateOf(id), existsSync(ran)]).toEqual(['none', true]);
  });
});

it('leaves both sides agreeing on how a run stands, in whatever order the acks arrive', () => {
  const ending = (code: string) => ({ event: 'jobFinished', job: 'rule', problem: { code, message: '' } }) as const;
  const steps = fc.constantFrom<NewEvent>(
    { event: 'read' },
    { event: 'jobDue', job: 'rule', tell: true },
    { event: 'jobStarted', job: 'rule' },
    { event: 'jobFinished', job: 'rule', replyId: 'reply' },
    ending('run-stopped'),
    ending('rule-failed'),
  );
  const dated = (events: NewEvent[]): TimelineEvent[] =>
    events.map((entry) => ({ at: '2026-01-01T00:00:00Z', ...entry }));
  const facts = { peer: 'hermes', envelopeSha256: 'hash', envelopeBytes: 1 };
  const property = fc.property(fc.array(steps), fc.array(fc.nat()), fc.nat(), (history, picks, place) => {
    const theirs = dated([{ event: 'unpacked' }, { event: 'jobDue', job: 'rule', tell: true }, ...history]);
    const lengths = picks.map((pick) => 1 + (pick % theirs.length));
    const ours = dated([{ event: 'packed', ...facts, identity: 'proven' }, { event: 'handedOff' }]);
    for (const length of lengths.toSpliced(place % (lengths.length + 1), 0, theirs.length)) {
      const ack = { state: 'verified' as const, ...presentAck(theirs.slice(0, length)), ...facts };
      ours.push(...dated(eventsForAck(ours, { ...ack, transferId: 'id', messageId: 'id' }, 'proven') ?? []));
    }
    expect(runOf({ area: 'outbox', events: ours })).toEqual(runOf({ area: 'inbox', events: theirs }));
  });
  fc.assert(property, { seed: 27, numRuns: 300 });
});
