import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { deskAndWorker } from '../../core/tasks/testing/worker';
import { pairedSides } from '../../core/testing/sides';
import { arrivalText, headline, titleOf, transferText } from './transfer';

describe.skipIf(process.platform === 'win32')('what is said of a task', () => {
  it('names its project and offers nothing to apply, if no file has changed', async () => {
    const { round } = await deskAndWorker({ 'a.txt': 'a' });
    const { reply } = await round('echo Done');
    expect(titleOf(reply)).toBe('[unchanged] client/ "Done"');
    expect(headline(reply)).toMatch(/, no changes$/);
    expect(transferText(reply) + arrivalText(reply)).not.toMatch(/apply/);
  });

  it('is that its run has ended, when the sender cancels too late', async () => {
    const { desk, round } = await deskAndWorker({ 'a.txt': 'a' });
    const { id } = await round('true');
    await expect(desk.call('cancel', { id })).rejects.toMatchObject({ code: 'run-ended' });
  });
});

it('a get that times out says how to go on waiting, with the folder that it was to be saved in', async () => {
  const { codex, hermes } = await pairedSides();
  const dir = path.join(codex.root, 'my logs');
  await expect(codex.call('get', { from: hermes.name, path: 'logs/a', dir, timeoutSeconds: 0 })).rejects.toThrow(
    ` "${dir}"\` goes on waiting`,
  );
});

it('a file that is given as a folder to share is said to be a file', async () => {
  const { codex, hermes } = await pairedSides();
  const dir = hermes.write('build.log', 'a');
  await expect(hermes.call('share', { name: codex.name, dir })).rejects.toThrow('build.log is a file.');
});
