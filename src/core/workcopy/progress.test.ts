import { expect, onTestFinished, test, vi } from 'vitest';
import { sharedProject } from './testing/project';

/** Progress is reported only for work that takes a while. */
function makeWorkSlow() {
  let now = performance.now();
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => (now += 250));
  onTestFinished(() => clock.mockRestore());
}

test('each stage of a slow diff, apply, verify or save reports its progress up to the last byte', async () => {
  const { mine, theirs, codex } = await sharedProject({ a: 'old' });
  theirs.edit({ a: 'newer' });
  const id = await theirs.sendChanges();
  makeWorkSlow();
  async function stagesOf(work: () => Promise<unknown>) {
    const ended: string[] = [];
    let last = '';
    const unsubscribe = codex.engine.bus.subscribe((event) => {
      if (event.type === 'progress') last = `${event.phase} ${event.done}/${event.total}`;
      if (event.type === 'completed') ended.push(last);
    });
    await work().finally(unsubscribe);
    return ended;
  }
  const twoChecks = ['verifying 5/5', 'verifying 5/5'];
  expect(await stagesOf(() => mine.diff(id))).toEqual(['verifying 5/5']);
  expect(await stagesOf(() => mine.apply(id))).toEqual(['saving 3/3', 'saving 5/5']);
  expect(await stagesOf(() => codex.call('verify', { id }))).toEqual(twoChecks);
  expect(await stagesOf(() => codex.call('save', { id, dir: codex.root }))).toEqual(['saving 5/5']);
});

test('an apply that is stopped inside a large file leaves the folder as it was', async () => {
  const { mine, theirs, codex } = await sharedProject({ a: '1' });
  theirs.edit({ a: '2', large: 'x'.repeat(3 * 2 ** 20) });
  const id = await theirs.sendChanges();
  expect((await mine.diff(id)).patches).toMatchObject([{ path: 'a' }, { path: 'large', label: 'large' }]);
  makeWorkSlow();
  const stop = new AbortController();
  onTestFinished(
    codex.engine.bus.subscribe((event) => {
      if (event.type === 'progress' && event.phase === 'saving' && event.done > 2 ** 20) stop.abort();
    }),
  );
  await expect(codex.call('apply', { id, dir: mine.dir }, { signal: stop.signal })).rejects.toThrow();
  expect(mine.files()).toEqual({ a: '1' });
});

test('verify can be stopped inside a large unpacked file', async () => {
  const { theirs, codex } = await sharedProject({ a: '1' });
  theirs.edit({ large: 'x'.repeat(3 * 2 ** 20) });
  const id = await theirs.sendChanges();
  makeWorkSlow();
  const stop = new AbortController();
  let isEnvelopeChecked = false;
  let done = 0;
  onTestFinished(
    codex.engine.bus.subscribe((event) => {
      isEnvelopeChecked ||= event.type === 'completed';
      if (isEnvelopeChecked && event.type === 'progress' && (done = event.done) > 0) stop.abort();
    }),
  );
  await expect(codex.call('verify', { id }, { signal: stop.signal })).rejects.toThrow();
  expect(done).toBeLessThan(3 * 2 ** 20);
});
