import { writeFileSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import type { Verdict } from '../envelope/manifest';
import { buildEnvelope } from '../envelope/testing/build';
import { type Letter, pairedSides } from '../testing/sides';

const verdict = (status: Verdict['status'], summary: string = status, findings: Verdict['findings'] = []) => ({
  status,
  summary,
  findings,
});

/** hermes builds and leads; codex reviews. */
async function reviewing() {
  const { codex, hermes } = await pairedSides();
  const plan = hermes.write('plan.md', 'draft');
  const review = (more = {}) => hermes.call('review', { paths: [plan], timeoutSeconds: 0, ...more });
  const answer = async (id: string, given: Verdict | undefined) => {
    await codex.receive();
    return codex.call('reply', { id, verdict: given, note: 'see the verdict' });
  };
  /** A reply from codex's real key that its engine would never write. */
  const crafted = (fields: Record<string, unknown>) => buildEnvelope({ files: {}, key: codex.engine.key(), fields });
  const labelOf = async (id: string) => (await hermes.call('show', { id })).replyLabel;
  const roundsSent = async () => (await hermes.call('list', { filter: 'sent' })).total;
  /** Runs round one to `changes`, and opens round two. */
  const secondRound = async () => {
    const first = await review();
    await answer(first.transferId, verdict('changes'));
    const letters = hermes.intercept();
    hermes.land(...letters);
    await review();
    return { first, letters, second: await review() };
  };
  return { codex, hermes, plan, review, answer, crafted, labelOf, roundsSent, secondRound };
}

describe('a review', () => {
  it('resumes an open round and sends nothing, even if the verdict came in between', async () => {
    const { hermes, review, answer, roundsSent } = await reviewing();
    const first = await review();
    expect(first).toMatchObject({ outcome: 'waiting', round: 1, threadId: first.transferId });
    expect(await Promise.all([review(), review({ thread: first.threadId })])).toEqual([first, first]);
    await answer(first.transferId, verdict('changes'));
    await hermes.receive();
    expect(await review()).toMatchObject({ outcome: 'changes', transferId: first.transferId });
    expect(await roundsSent()).toBe(1);
  });

  it('uses up no round on a failure, and stops at its cap', async () => {
    const { review, answer, roundsSent } = await reviewing();
    const outcomes = [];
    let thread: string | undefined;
    for (const status of ['failed', 'changes', 'changes'] as const) {
      const opened = await review(thread ? { thread } : { maxRounds: 2 });
      thread = opened.threadId;
      await answer(opened.transferId, verdict(status));
      const { round, outcome } = await review();
      outcomes.push(`${round} ${outcome}`);
    }
    expect(outcomes).toEqual(['1 failed', '1 changes', '2 capped']);
    expect([(await review({ thread })).outcome, await roundsSent()]).toEqual(['capped', 3]);
    expect(await review({ thread, maxRounds: 3 })).toMatchObject({ round: 3, outcome: 'waiting' });
  });

  it('names the files that changed after a clean round was packed', async () => {
    const { plan, review, answer } = await reviewing();
    await answer((await review()).transferId, verdict('clean'));
    writeFileSync(plan, 'edited meanwhile');
    expect(await review()).toMatchObject({ outcome: 'clean', changed: ['plan.md'] });
  });

  it('never takes a major finding as clean, whatever the reviewer says', async () => {
    const { hermes, review, crafted } = await reviewing();
    const { transferId, threadId } = await review();
    hermes.land(
      crafted({
        inReplyTo: transferId,
        thread: { id: threadId, round: 1 },
        verdict: verdict('clean', '', [{ severity: 'major', message: 'No rollback' }]),
      }),
    );
    expect((await review()).outcome).toBe('changes');
  });

  it('repeats the revision, not the round, after a crash while revising', async () => {
    const { hermes, plan, review, answer, roundsSent } = await reviewing();
    await answer((await review()).transferId, verdict('changes'));
    const loop = (revise: () => Promise<void>) =>
      hermes.call('review', { paths: [plan], timeoutSeconds: 0 }, { revise });
    await expect(loop(() => Promise.reject(new Error('killed')))).rejects.toThrow('killed');
    const revise = vi.fn(() => Promise.resolve());
    expect(await loop(revise)).toMatchObject({ round: 2, outcome: 'waiting' });
    expect([revise.mock.calls.length, await roundsSent()]).toEqual([1, 2]);
  });

  it('does not pass off an old clean as the verdict on another question, or on files edited since', async () => {
    const { plan, review, answer, roundsSent } = await reviewing();
    const { transferId, threadId: thread } = await review({ note: 'Is it correct?', maxRounds: 1 });
    await answer(transferId, verdict('clean'));
    await expect(review({ note: 'Is it fast?' })).rejects.toMatchObject({ code: 'review-open' });
    expect((await review()).outcome).toBe('clean');
    writeFileSync(plan, 'edited');
    expect([(await review({ thread })).outcome, await roundsSent()]).toEqual(['capped', 1]);
  });

  it('keeps out of later rounds whatever any round excluded', async () => {
    const { hermes, review, answer } = await reviewing();
    const [site = ''] = ['a.md', 'b.secret', 'c.log'].map((name) => path.dirname(hermes.write(`site/${name}`, name)));
    const { transferId, threadId: thread } = await review({ paths: [site], exclude: ['*.log'] });
    await answer(transferId, verdict('changes'));
    await review({ thread });
    const second = await review({ thread, paths: [], exclude: ['*.secret'] });
    expect((await hermes.call('show', { id: second.transferId })).files).toMatchObject([{ path: 'site/a.md' }]);
  });

  it('can give up a round that arrived and will never be answered', async () => {
    const { codex, hermes, review } = await reviewing();
    const { transferId: id } = await review();
    await codex.receive();
    await hermes.receive();
    await hermes.call('cancel', { id });
    expect([await review(), await review()]).toMatchObject([{ outcome: 'failed' }, { outcome: 'waiting', round: 1 }]);
  });

  it('does not take a reply without a verdict as the answer', async () => {
    const { review, answer, labelOf } = await reviewing();
    const chat = await answer((await review()).transferId, undefined);
    expect([(await review()).outcome, await labelOf(chat.transferId)]).toEqual(['waiting', 'unsolicited']);
  });

  it("ignores an earlier round's reply that arrives again during this one", async () => {
    const { hermes, review, answer, labelOf, secondRound } = await reviewing();
    const { first, second, letters } = await secondRound();
    hermes.land(...letters);
    const afresh = await answer(first.transferId, verdict('clean'));
    expect(await review()).toEqual({ ...second, outcome: 'waiting', round: 2 });
    expect(await labelOf(afresh.transferId)).toBe('stale');
  });

  it('neither resends nor lags on a late read ack from the previous round', async () => {
    const { codex, hermes, review, answer, roundsSent, secondRound } = await reviewing();
    const { first, second } = await secondRound();
    await codex.call('read', { id: first.transferId });
    expect((await review()).outcome).toBe('waiting');
    await answer(second.transferId, verdict('clean'));
    expect(await review()).toMatchObject({ round: 2, outcome: 'clean' });
    const uploads = (await hermes.call('show', { id: second.transferId })).events.filter(
      ({ event }) => event === 'uploading',
    );
    expect([uploads.length, await roundsSent(), (await hermes.call('show', { id: first.transferId })).state]).toEqual([
      1,
      2,
      'read',
    ]);
  });

  it('is untouched by clocks that are hours apart, or that run backwards', async () => {
    const { codex, hermes, review, answer } = await reviewing();
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => void vi.useRealTimers());
    const now = Date.now();
    const at = (hours: number) => vi.setSystemTime(now + hours * 3_600_000);
    for (const [index, status] of (['changes', 'changes', 'clean'] as const).entries()) {
      at(-index);
      const { transferId } = await review();
      at(index % 2 ? 9 : -9);
      await answer(transferId, verdict(status, `round ${index + 1}`));
      at(-index);
      expect(await review()).toMatchObject({ round: index + 1, outcome: status, summary: `round ${index + 1}` });
    }
    const [card] = (await hermes.call('list', { cards: true })).transfers;
    for (const side of [hermes, codex]) {
      const { rounds, turn } = await side.call('thread', { id: card?.transferId ?? '' });
      expect([rounds.map((round) => round.verdict?.summary), turn]).toEqual([
        ['round 1', 'round 2', 'round 3'],
        'done',
      ]);
    }
  });

  it('keeps and labels a reply that nothing awaits or that claims a later round, and never uses it', async () => {
    const { hermes, review, answer, crafted, labelOf } = await reviewing();
    const { transferId, threadId } = await review();
    const ahead = { thread: { id: threadId, round: 2 }, verdict: verdict('clean') };
    const early = [
      crafted({ ...ahead, inReplyTo: transferId }),
      crafted({ ...ahead, inReplyTo: crypto.randomUUID() }),
      crafted(ahead),
    ];
    hermes.land(...early);
    await answer(transferId, verdict('changes'));
    expect((await review()).outcome).toBe('changes');
    const idle = await answer(transferId, verdict('clean'));
    await hermes.receive();

    expect(await review()).toMatchObject({ round: 2, outcome: 'waiting' });
    const labels = await Promise.all([...early, idle].map((reply) => labelOf(reply.transferId)));
    expect(labels).toEqual(['unsolicited', 'unsolicited', 'unsolicited', 'repeat']);
    expect(await hermes.call('showConversation', { id: idle.transferId })).toMatchObject({ total: 7 });
  });

  it("accepts each round's own verdict, however deliveries are delayed, repeated and reordered", async () => {
    const choices = fc.infiniteStream(
      fc.record({ pick: fc.noBias(fc.nat()), repeat: fc.boolean(), twice: fc.boolean() }),
    );
    await fc.assert(
      fc.asyncProperty(choices, async (stream) => {
        const { codex, hermes, review, roundsSent } = await reviewing();
        const next = () => stream.next().value as { pick: number; repeat: boolean; twice: boolean };
        const network: { to: typeof codex; letter: Letter }[] = [];
        const swallow = () =>
          [codex, hermes].forEach((to) => network.push(...to.intercept().map((letter) => ({ to, letter }))));
        const accepted: string[] = [];

        for (let result = await review(); result.outcome !== 'clean';) {
          swallow();
          const { pick, repeat, twice } = next();
          const index = pick % network.length;
          const delivery = repeat ? network[index] : network.splice(index, 1)[0];
          delivery?.to.land(delivery.letter);
          for (const { transferId: id, thread } of (await codex.receive()).received) {
            const own = verdict(thread?.round === 3 ? 'clean' : 'changes', `${id} ${thread?.round ?? 0}`);
            for (let time = twice ? 0 : 1; time < 2; time++) await codex.call('reply', { id, verdict: own });
            await codex.call('read', { id });
          }
          if (delivery?.to !== hermes) swallow();
          result = await review();
          if (result.outcome === 'waiting') continue;
          expect(result.summary).toBe(`${result.transferId} ${result.round}`);
          accepted.push(`${result.round} ${result.outcome}`);
        }
        expect([accepted, await roundsSent()]).toEqual([['1 changes', '2 changes', '3 clean'], 3]);
      }),
      { seed: 7, numRuns: 6 },
    );
  });
});
