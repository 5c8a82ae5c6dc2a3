import { rmSync, truncateSync } from 'node:fs';
import path from 'node:path';
import { expect } from '@playwright/test';
import { answerPicker, cardOf, choose, drop, transferOf, viewerOf, watchShell } from '../support/app';
import { PICTURE } from '../support/scene';
import { must, treeOf } from '../support/waybill';
import { bar, button, inboxOf, needs, step, test } from './fixtures';

test('the drop target and "Open with" each send one transfer, with the window closed', async ({
  sides: { codex, hermes },
  launch,
}) => {
  needs('tray');
  const app = await launch(codex, { args: ['--hidden'] });
  await drop(await app.page('drop-target'), [codex.write('a.txt', 'a'), codex.write('b.txt', 'b')]);
  await expect.poll(() => inboxOf(hermes)).toMatchObject([{ roots: ['a.txt', 'b.txt'] }]);
  await expect.poll(() => app.electron.windows()).toHaveLength(1);

  await app.launchAgain();
  await expect(cardOf(await app.page(), 'a.txt and b.txt')).toBeVisible();
  codex.write('보고서 1.txt', 'c');
  await app.launchAgain('보고서 1.txt');
  await expect(step(cardOf(await app.page(), '보고서 1.txt'), 'Handed off')).toHaveAccessibleName('Done');
  expect(await inboxOf(hermes)).toHaveLength(2);
});

test('picked files can be given a note and another peer @main', async ({
  sides: { codex, hermes },
  claude,
  launch,
}) => {
  const app = await launch(codex);
  const page = await app.page();
  await answerPicker(app, [codex.write('keep.txt', 'keep'), codex.write('oops.txt', 'oops')]);
  await button(page, 'Send files…').click();
  await button(page, 'Leave out oops.txt').click();
  await page.getByRole('textbox', { name: 'Note' }).fill('For you');
  for (const name of ['hermes', 'claude']) await page.getByRole('checkbox', { name }).click();
  await button(page, 'Send').click();
  await expect.poll(() => inboxOf(claude)).toMatchObject([{ note: 'For you', roots: ['keep.txt'] }]);
  expect(await inboxOf(hermes)).toEqual([]);
});

test('a drop on an open draft joins it, and nothing goes to the default peer', async ({
  sides: { codex, hermes },
  claude,
  launch,
}) => {
  const page = await (await launch(codex)).page();
  await page.getByRole('banner').getByRole('button', { name: 'claude' }).click();
  await page.getByRole('menuitem', { name: 'Send a note…' }).click();
  await expect(page.getByRole('dialog')).toBeVisible();
  await drop(page, [codex.write('figures.csv', '1,2')]);
  await expect(page.getByRole('dialog')).toContainText('figures.csv');
  await button(page, 'Send').click();
  await expect.poll(() => inboxOf(claude)).toMatchObject([{ roots: ['figures.csv'] }]);
  expect(await inboxOf(hermes)).toEqual([]);
});

test('what was sent can be read, and sent again as it was then', async ({ sides: { codex, hermes }, launch }) => {
  await must(codex, 'send', codex.write('plan.txt', 'first draft'), '--note', 'Have a look');
  for (const side of [hermes, codex]) await must(side, 'receive');
  codex.write('plan.txt', 'edited since');
  const page = await (await launch(codex)).page();
  const pane = await choose(page, 'plan.txt');
  await expect(viewerOf(page)).toHaveText('first draft');
  await button(pane, 'Send again…').click();
  await button(page, 'Send').click();
  const again = { note: 'Have a look', roots: ['plan.txt'], totalBytes: 11 };
  await expect.poll(() => inboxOf(hermes)).toMatchObject([again, again]);
});

test('a dropped file that has no path, as from a browser, is sent like any other', async ({
  sides: { codex, hermes },
  launch,
}) => {
  needs('tray');
  const app = await launch(codex, { args: ['--hidden'] });
  await (
    await app.page('drop-target')
  ).evaluate(() => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File(['picture'], '고양이 사진.jpg'));
    window.dispatchEvent(new DragEvent('drop', { dataTransfer }));
  });
  await expect.poll(async () => (await inboxOf(hermes))[0]?.roots[0]).toMatch(/^고양이 사진 .*\.jpg$/);
});

test('a refused send says why, and keeps the note', async ({ sides: { codex }, launch }) => {
  const app = await launch(codex);
  const page = await app.page();
  const gone = codex.write('gone.txt', 'soon');
  await answerPicker(app, [gone]);
  await button(page, 'Send files…').click();
  await page.getByRole('textbox', { name: 'Note' }).fill('A long thought');
  await expect(page.getByRole('dialog')).toContainText('1 file');
  rmSync(gone);
  await button(page, 'Send').click();
  await expect(bar(page, 'Could not send gone.txt')).toContainText(/Cannot find .*gone\.txt/);
  await button(page, 'Change…').click();
  await expect(page.getByRole('textbox', { name: 'Note' })).toHaveValue('A long thought');
});

test('a send can be cancelled while it is still being packed', async ({ sides: { codex }, launch }) => {
  const page = await (await launch(codex)).page();
  const huge = codex.write('huge.img', '');
  truncateSync(huge, 8e9);
  await drop(page, [huge]);
  await expect(step(cardOf(page, 'huge.img'), 'Packing')).toHaveAccessibleName('Under way');
  await button(cardOf(page, 'huge.img'), 'Cancel').click();
  await expect(page.getByText('No transfers yet')).toBeVisible();
  await expect(bar(page, 'huge.img')).toContainText('Nothing was sent.');
});

test('pasted text and a pasted screenshot go as one transfer', async ({ sides: { codex, hermes }, launch }) => {
  const app = await launch(codex);
  const page = await app.page();
  await expect(page.getByText('No transfers yet')).toBeVisible();
  await app.electron.evaluate(({ clipboard }) => clipboard.writeText('화면 좀 봐줘'));
  await page.keyboard.press('ControlOrMeta+v');
  await expect(page.getByRole('textbox', { name: 'Note' })).toHaveValue('화면 좀 봐줘');
  // Electron's ways of putting a picture on the clipboard differ between the versions that this runs on.
  await page.evaluate(
    (bytes) => {
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([new Uint8Array(bytes)], 'image.png'));
      window.dispatchEvent(new ClipboardEvent('paste', { clipboardData }));
    },
    [...PICTURE],
  );
  await expect(page.getByRole('dialog')).toContainText(/image .*\.png/);
  await page.keyboard.press('ControlOrMeta+Enter');
  await expect.poll(() => inboxOf(hermes)).toMatchObject([{ note: '화면 좀 봐줘' }]);
  expect(Object.values(treeOf((await inboxOf(hermes))[0]?.payloadDir ?? ''))).toEqual([PICTURE]);
  await expect.poll(() => treeOf(path.join(codex.home, 'app', 'drafts'))).toEqual({});
});

test('a file dragged out and let go over the window sends nothing, and a reply is linked', async ({
  sides: { codex, hermes },
  launch,
}) => {
  const app = await launch(codex);
  const page = await app.page();
  const shell = await watchShell(app);
  const { transferId } = await hermes.json('send', hermes.write('plan.md', 'plan'));
  const file = path.join(codex.home, 'inbox', transferId, 'payload', 'plan.md');
  await (await choose(page, 'plan.md')).getByRole('heading', { name: 'plan.md', level: 3 }).dispatchEvent('dragstart');
  await expect.poll(shell).toEqual([['drag', file]]);
  await drop(page, [file]);

  await button(page, 'Reply').click();
  await page.keyboard.type('Looks right');
  await button(page, 'Send').click();
  await expect(step(transferOf(page, 'Looks right'), 'Handed off')).toHaveAccessibleName('Done');
  expect(await inboxOf(hermes)).toMatchObject([{ note: 'Looks right', inReplyTo: transferId }]);
});
