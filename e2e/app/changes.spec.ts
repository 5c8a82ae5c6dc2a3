import { appendFileSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { expect, type Locator } from '@playwright/test';
import { answerPicker, cardOf, choose, refocus, transferOf, viewerOf } from '../support/app';
import { roundTrip } from '../support/scene';
import { must, treeOf } from '../support/waybill';
import { button, fromMenu, inboxOf, test } from './fixtures';

const rowsOf = (pane: Locator) => pane.getByRole('group', { name: 'Changes' }).getByRole('button');
const applyIn = (pane: Locator, folder: string) =>
  pane.getByRole('button', { name: new RegExp(`^Apply to .*${folder}$`) });

test('a reply lists its changes, its conflicts are settled one by one, and applying is undone', async ({
  sides: { codex, hermes },
  launch,
}) => {
  await roundTrip(codex, hermes);
  codex.write('client/README.md', '# My client\n');
  codex.write('client/src/sleep.ts', 'export const sleep = 1;\n');
  const copy = path.join(codex.root, 'client');
  appendFileSync(path.join(copy, 'src/request.ts'), '\n// Mine\n');
  const before = treeOf(copy);
  await must(hermes, 'send', '-m', 'Unwanted');
  const page = await (await launch(codex)).page();
  await button(await choose(page, 'Unwanted'), 'Delete').click();
  await expect(cardOf(page, 'Unwanted')).toBeHidden();
  const pane = await choose(page, 'Add retries to the client');
  await expect(rowsOf(pane)).toHaveText([
    /README\.mdconflicts with your edit/,
    /src\/sleep\.tsconflicts with your edit/,
    /src\/request\.tsmerges with your edit\+\d −\d/,
    /src\/retry\.tsnew\+1/,
  ]);

  await button(pane, 'Settle 2 conflicts…').click();
  await expect(pane.getByRole('region', { name: 'Your lines' })).toContainText('# My client');
  await expect(pane.getByRole('region', { name: 'Lines from hermes' })).toContainText('# Client, with retries');
  await button(pane, 'Keep mine').click();
  await expect(pane).toContainText('hermes removed this file, and you have changed it.');
  await button(pane, 'Take theirs').click();
  await pane.getByRole('treeitem', { name: 'request.ts' }).click();
  await expect(viewerOf(page)).toContainText('tries: 5');
  await pane.getByRole('treeitem', { name: 'request.ts' }).click({ button: 'right' });
  await expect(page.getByRole('menuitem', { name: 'Copy SHA-256' })).toHaveCount(0);
  expect(treeOf(copy)).toEqual(before);
  await applyIn(pane, 'client').click();

  await expect(rowsOf(pane).filter({ hasText: 'request.ts' })).toContainText('merged with your edit');
  await expect(rowsOf(pane).filter({ hasText: 'README.md' })).toContainText('conflict: kept yours');
  await expect(cardOf(page, 'Add retries')).toContainText('Applied');
  const theirs = treeOf(path.join(hermes.root, 'client'));
  const merged = Buffer.from(`${String(theirs['src/request.ts'])}\n// Mine\n`);
  expect(treeOf(copy)).toEqual({ ...theirs, 'README.md': before['README.md'], 'src/request.ts': merged });
  await button(pane, 'Undo apply').click();
  await expect(button(pane, 'Settle 2 conflicts…')).toBeVisible();
  expect(treeOf(copy)).toEqual(before);

  // Ctrl+Z goes past the apply, which has been undone already, to the delete before it.
  await page.getByRole('listbox').press('ControlOrMeta+z');
  await expect(cardOf(page, 'Unwanted')).toBeVisible();
});

test('a choice is void once its file is edited, and a reply can be declined and that undone', async ({
  sides,
  launch,
}) => {
  const { codex, hermes } = sides;
  await roundTrip(codex, hermes);
  const readme = codex.write('client/README.md', '# My client\n');
  const page = await (await launch(codex)).page();
  const pane = await choose(page, 'Add retries to the client');
  await button(pane, 'Settle 1 conflict…').click();
  await button(pane, 'Take theirs').click();
  await expect(pane).toContainText('Every conflict is settled.');
  codex.write('client/README.md', '# A better title\n');
  await applyIn(pane, 'client').click();
  await expect(pane.getByRole('region', { name: 'Your lines' })).toContainText('# A better title');
  await expect(pane).toContainText('1 file conflicts with your edits.');

  await page.keyboard.press('Escape');
  await button(pane, 'Decline').click();
  await expect(transferOf(page, 'Retries added')).toContainText('declined');
  await button(pane, 'Undo decline').click();
  await expect(button(pane, 'Settle 1 conflict…')).toBeVisible();
  expect(readFileSync(readme, 'utf8')).toBe('# A better title\n');
});

test('the receiver of a project makes a working copy, sees its changes, and sends them back in one click', async ({
  sides: { codex, hermes },
  launch,
}) => {
  for (const name of ['a.md', 'b.md']) hermes.write(`guide/${name}`, 'TODO\n');
  const { transferId } = await hermes.json('send', 'guide', '-m', 'Fill it in');
  const app = await launch(codex);
  const page = await app.page();
  const pane = await choose(page, 'guide/');
  await answerPicker(app, [codex.root]);
  await fromMenu(pane, 'Make a working copy…');
  const bar = pane.getByRole('group', { name: 'Working copy' });
  await expect(bar).toContainText('nothing new for hermes');

  codex.write('guide/b.md', 'Filled in\n');
  await refocus(page);
  await button(bar, 'Show changes').click();
  await expect(viewerOf(page)).toContainText('Filled in');
  await button(bar, 'Send changes').click();
  await expect.poll(() => inboxOf(hermes)).toMatchObject([{ inReplyTo: transferId, changeCount: 1 }]);
  await expect(transferOf(page, '1 changed file')).toBeVisible();
  await expect(bar).toContainText('nothing new for hermes');
});

test('a whole folder that answers nothing is applied to the copy that shares its history', async ({
  sides,
  launch,
}) => {
  const { codex, hermes } = sides;
  codex.write('notes/a.md', 'one\n');
  const { transferId } = await codex.json('send', 'notes');
  await must(hermes, 'receive');
  await must(hermes, 'apply', transferId, 'notes');
  hermes.write('notes/a.md', 'two\n');
  await must(hermes, 'send', 'notes');
  const pane = await choose(await (await launch(codex)).page(), 'From hermes');
  await applyIn(pane, 'notes').click();
  await expect(button(pane, 'Undo apply')).toBeVisible();
  expect(treeOf(path.join(codex.root, 'notes'))).toEqual({ 'a.md': Buffer.from('two\n') });
});

test('changes whose folder is gone ask for another, and show what they would do there', async ({ sides, launch }) => {
  const { codex, hermes } = sides;
  await roundTrip(codex, hermes);
  for (const [file, bytes] of Object.entries(treeOf(path.join(codex.root, 'client'))))
    codex.write(`clone/${file}`, bytes);
  rmSync(path.join(codex.root, 'client'), { recursive: true });
  const app = await launch(codex);
  const pane = await choose(await app.page(), 'Add retries to the client');

  await answerPicker(app, [path.dirname(codex.write('wrong/README.md', '# Client\n'))]);
  await button(pane, 'Choose your copy…').click();
  await expect(pane.getByRole('group', { name: 'Changes' })).toBeVisible();
  await answerPicker(app, [path.join(codex.root, 'clone')]);
  await button(pane, 'Choose another folder…').click();
  await applyIn(pane, 'clone').click();
  await expect(button(pane, 'Undo apply')).toBeVisible();
  expect(readFileSync(path.join(codex.root, 'clone/README.md'), 'utf8')).toContain('retries');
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
  await expect(pane.locator('details')).toContainText(/Finish the list.*No tests.*plan\/b.md/);
});

test('a verdict that brings edits offers to apply them to the folder under review', async ({ sides, launch }) => {
  const { codex, hermes } = sides;
  for (const name of ['2.md', '10.md']) codex.write(`plan/${name}`, 'TODO');
  const { transferId } = await codex.json<'review'>('review', 'plan', '--timeout', '0');
  await must(hermes, 'receive');
  await must(hermes, 'apply', transferId, 'plan');
  for (const name of ['2.md', '10.md']) hermes.write(`plan/${name}`, 'Like this');
  await must(hermes, 'reply', transferId, 'plan', '--verdict', 'changes', '--finding', 'major: See my edits');
  await must(codex, 'receive');
  const pane = await choose(await (await launch(codex)).page(), 'plan/');
  await rowsOf(pane).first().click();
  await expect(pane.getByRole('treeitem')).toHaveText([/^2\.md/, /^10\.md/]);
  await applyIn(pane, 'plan').click();
  await expect(button(pane, 'Undo apply')).toBeVisible();
  expect(treeOf(path.join(codex.root, 'plan'))).toEqual(treeOf(path.join(hermes.root, 'plan')));
  await expect(pane).toContainText('See my edits');
});
