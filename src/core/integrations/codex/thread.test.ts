import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { PROFILE } from './sandbox';
import type { AppServer } from './server';
import { openThread } from './thread';

/** Windows' Codex and other releases can't run here, so these answers follow the published types. */
function codexThat(differences: Record<string, object>) {
  const answers: Record<string, object> = {
    initialize: { platformOs: 'linux' },
    'account/read': { account: null, requiresOpenaiAuth: false },
    'config/read': { config: {} },
    'thread/start': { thread: { id: 'started' }, activePermissionProfile: { id: PROFILE } },
    ...differences,
  };
  const request: AppServer['request'] = (method, _params, shape) => Promise.resolve(shape.parse(answers[method]));
  return { request, notify: () => undefined } as unknown as AppServer;
}

const codexOnWindows = (status: string) =>
  codexThat({ initialize: { platformOs: 'windows' }, 'windowsSandbox/readiness': { status } });

const thread = { configDir: tmpdir(), cwd: '.', instructions: '' };

async function expectOnlyAttended(codex: AppServer, cause: string) {
  await expect(openThread(codex, thread)).rejects.toThrow(cause);
  expect(await openThread(codex, { ...thread, attended: true })).toBe('started');
}

test('a Codex that ignores the permission profile runs nothing unattended', () =>
  expectOnlyAttended(codexThat({ 'thread/start': { thread: { id: 'started' } } }), 'permission profile'));

test.each([
  ['linux', 'waybill/0.178.0 (Linux)'],
  ['windows', 'waybill/0.177.4 (Windows)'],
])('on %s, %s runs nothing unattended with its owner’s rules loaded', async (platformOs, userAgent) => {
  const codexHome = mkdtempSync(path.join(tmpdir(), 'waybill-codex-'));
  onTestFinished(() => rmSync(codexHome, { recursive: true }));
  mkdirSync(path.join(codexHome, 'rules'));
  writeFileSync(path.join(codexHome, 'rules', 'default.rules'), '');
  await expectOnlyAttended(codexThat({ initialize: { platformOs, userAgent, codexHome } }), 'outside it');
});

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
