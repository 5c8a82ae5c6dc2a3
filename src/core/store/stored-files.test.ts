import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { pairedSides, transferOne } from '../testing/sides';

test('a stored file is read as it was sent, whatever became of the unpacked one', async () => {
  const { codex, hermes } = await pairedSides();
  const { id, payload } = await transferOne(codex, hermes, 'plan.md', 'as sent');
  expect(await hermes.call('openFile', { id, path: 'plan.md' })).toMatchObject({ file: payload, changed: false });

  writeFileSync(payload, 'my edit');
  for (let time = 0; time < 2; time++) {
    const { file, changed } = await hermes.call('openFile', { id, path: 'plan.md' });
    expect([readFileSync(file, 'utf8'), changed, readFileSync(payload, 'utf8')]).toEqual(['as sent', true, 'my edit']);
    writeFileSync(file, 'another');
  }
});

test('a sent file is read from its envelope, and the copy goes with the transfer', async () => {
  const { codex, hermes } = await pairedSides();
  const { id } = await transferOne(codex, hermes, 'plan.md', 'as sent');
  const { file } = await codex.call('openFile', { id, path: 'plan.md' });
  expect(readFileSync(file, 'utf8')).toBe('as sent');
  await codex.call('delete', { id });
  expect(existsSync(file)).toBe(false);
});

test('nothing is opened from quarantine', async () => {
  const { codex, hermes } = await pairedSides();
  const { id } = await transferOne(codex, hermes);
  await hermes.call('quarantine', { id });
  await expect(hermes.call('openFile', { id, path: 'plan.md' })).rejects.toMatchObject({ code: 'wrong-state' });
});
