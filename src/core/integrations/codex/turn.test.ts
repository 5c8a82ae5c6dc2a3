import { expect, test } from 'vitest';
import type { AppServer } from './server';
import { openThread } from './turn';

/** Windows' Codex can't run here, so these answers follow its published types. */
function codexOnWindows(status: string) {
  const answers: Record<string, object> = {
    initialize: { platformOs: 'windows' },
    'account/read': { account: null, requiresOpenaiAuth: false },
    'windowsSandbox/readiness': { status },
    'config/read': { config: {} },
    'thread/start': { thread: { id: 'started' } },
  };
  const request: AppServer['request'] = (method, _params, shape) => Promise.resolve(shape.parse(answers[method]));
  return { request, notify: () => undefined } as unknown as AppServer;
}

const thread = { cwd: '.', instructions: '' };

test.each(['notConfigured', 'updateRequired'])(
  'with a sandbox that is %s, only a person can use Codex',
  async (status) => {
    for (const unattended of [{ sealed: true }, { readsUnasked: true }]) {
      await expect(openThread(codexOnWindows(status), { ...thread, ...unattended })).rejects.toMatchObject({
        code: 'codex-sandbox',
      });
    }
    expect(await openThread(codexOnWindows(status), thread)).toBe('started');
  },
);

test('with a sandbox that is ready, a review starts', async () => {
  expect(await openThread(codexOnWindows('ready'), { ...thread, sealed: true })).toBe('started');
});
