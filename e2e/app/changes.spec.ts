import { existsSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { expect } from '@playwright/test';
import { answerPicker, choose, viewerOf } from '../support/app';
import { roundTrip } from '../support/scene';
import { must, treeOf } from '../support/waybill';
import { button, test } from './fixtures';

test('changes show against my copy, and are applied once each conflict is resolved, and undone', async ({
  sides: { codex, hermes },
  launch,
}) => {
  await roundTrip(codex, hermes);
  codex.write('client/README.md', '# My client\n');
  codex.write('client/src/sleep.ts', 'export const sleep = 1;\n');
  const copy = path.join(codex.root, 'client');
  const before = treeOf(copy);
  const page = await (await launch(codex)).page();
  const pane = await choose(page, 'client/ · 4 changes');
  const apply = pane.getByRole('button', { name: /^Apply to .*client$/ });

  await expect(button(pane, 'In reply to “Add retries to the client”')).toBeVisible();
  await expect(pane).toContainText('2 conflicts to resolve.');
  await expect(viewerOf(page)).toContainText('# My client');
  await expect(apply).toBeDisabled();
  await button(pane, 'Keep mine').click();
  await pane.getByRole('treeitem', { name: 'sleep.ts' }).click();
  await button(pane, 'Take theirs').click();
  await pane.getByRole('treeitem', { name: 'request.ts' }).click();
  await expect(viewerOf(page)).toContainText('tries: 5');
  await apply.click();

  await expect(button(pane, 'Undo apply')).toBeVisible();
  expect(treeOf(copy)).toEqual({ ...treeOf(path.join(hermes.root, 'client')), 'README.md': before['README.md'] });
  await expect(viewerOf(page)).toContainText('tries: 5');
  await button(pane, 'Undo apply').click();
  await expect(pane).toContainText('2 conflicts to resolve.');
  expect(treeOf(copy)).toEqual(before);
});

test('changes whose folder has moved ask for it, and refuse another project', async ({ sides, launch }) => {
  const { codex, hermes } = sides;
  await roundTrip(codex, hermes);
  for (const [file, bytes] of Object.entries(treeOf(path.join(codex.root, 'client'))))
    codex.write(`moved/${file}`, bytes);
  rmSync(path.join(codex.root, 'client'), { recursive: true });
  const app = await launch(codex);
  const pane = await choose(await app.page(), 'client/ · 4 changes');

  await answerPicker(app, [path.dirname(codex.write('other/notes.txt', ''))]);
  await button(pane, 'Choose your copy…').click();
  await expect(pane).toContainText('has not had');
  await answerPicker(app, [path.join(codex.root, 'moved')]);
  await button(pane, 'Choose another folder…').click();
  await pane.getByRole('button', { name: /^Apply to .*moved$/ }).click();
  await expect(button(pane, 'Undo apply')).toBeVisible();
  expect(readFileSync(path.join(codex.root, 'moved/README.md'), 'utf8')).toContain('retries');
  expect(existsSync(path.join(codex.root, 'moved/src/sleep.ts'))).toBe(false);
});

test('a second round tells its reviewer the task, the findings and what changed', async ({ sides, launch }) => {
  const { codex, hermes } = sides;
  const ask = (...more: string[]) => hermes.json<'review'>('review', 'plan', '--timeout', '0', ...more);
  for (const name of ['a.md', 'b.md']) hermes.write(`plan/${name}`, 'TODO');
  const { transferId } = await ask('-m', 'Finish the list');
  await must(codex, 'receive');
  await must(codex, 'reply', transferId, '--verdict', 'changes', '--finding', 'major: No tests');
  await ask();
  hermes.write('plan/b.md', 'Done');
  const second = await ask();
  await must(codex, 'receive');
  expect((await codex.run(['read', second.transferId])).stdout).toMatch(
    /Finish the list.*No tests.*changed +plan\/b.md/s,
  );

  const page = await (await launch(codex)).page();
  const pane = await choose(page, 'plan/');
  await pane.getByText('1 file changed since round 1 · 1 earlier finding').click();
  await expect(pane.getByRole('group').filter({ hasText: 'Task' })).toContainText(
    /Finish the list.*No tests.*plan\/b.md/,
  );
});

test('a verdict that brings edits offers to apply them to the folder under review', async ({ sides, launch }) => {
  const { codex, hermes } = sides;
  for (const name of ['2.md', '10.md']) codex.write(`plan/${name}`, 'TODO');
  const { transferId } = await codex.json<'review'>('review', 'plan', '--timeout', '0');
  await must(hermes, 'receive');
  for (const name of ['2.md', '10.md']) hermes.write(`plan/${name}`, 'Like this');
  await must(hermes, 'reply', transferId, 'plan', '--verdict', 'changes', '--finding', 'major: See my edits');
  await must(codex, 'receive');
  const pane = await choose(await (await launch(codex)).page(), 'plan/');
  await expect(pane.getByRole('treeitem')).toHaveText([/^2\.md/, /^10\.md/]);
  await pane.getByRole('button', { name: /^Apply to .*plan$/ }).click();
  await expect(button(pane, 'Undo apply')).toBeVisible();
  expect(treeOf(path.join(codex.root, 'plan'))).toEqual(treeOf(path.join(hermes.root, 'plan')));
  await button(pane, 'Rounds').click();
  await expect(pane).toContainText('See my edits');
});
