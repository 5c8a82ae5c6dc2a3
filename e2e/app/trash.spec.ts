import { appendFileSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import path from 'node:path';
import { expect } from '@playwright/test';
import { namesIn } from '../../src/core/system/files';
import { cardOf, choose } from '../support/app';
import { must } from '../support/waybill';
import { button, needs, test } from './fixtures';

test("a deleted transfer goes to the system's trash, and restoring it brings back its card and the edits", async ({
  sides: { codex, hermes },
  launch,
}) => {
  needs('tray');
  await must(hermes, 'send', hermes.write('plan.md', 'theirs'));
  const [arrived] = (await codex.json<'receive'>('receive')).received;
  const file = path.join(arrived?.payloadDir ?? '', 'plan.md');
  appendFileSync(file, ' and mine');
  const page = await (await launch(codex)).page();
  await button(await choose(page, 'plan.md'), 'Delete').click();
  await expect(cardOf(page, 'plan.md')).toBeHidden();

  // As if the minute for Undo had passed. Any change of settings has the app look at once.
  const undo = path.join(codex.home, '.work/undo');
  for (const name of readdirSync(undo)) renameSync(path.join(undo, name), path.join(undo, name.replace(/^\d+/, '0')));
  await must(codex, 'config', 'notifications', 'off');
  const trash = path.join(codex.root, '.local/share/Trash');
  await expect.poll(() => namesIn(path.join(trash, 'files'))).toEqual([arrived?.transferId]);

  const info = readFileSync(path.join(trash, 'info', `${arrived?.transferId ?? ''}.trashinfo`), 'utf8');
  const origin = decodeURIComponent(/^Path=(.*)/m.exec(info)?.[1] ?? '');
  renameSync(path.join(trash, 'files', arrived?.transferId ?? ''), origin);
  await must(codex, 'config', 'notifications', 'on');
  await expect(cardOf(page, 'plan.md')).toBeVisible();
  expect(readFileSync(file, 'utf8')).toBe('theirs and mine');
});
