import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, type Page } from '@playwright/test';
import {
  cardsOf,
  choose,
  drop,
  paneOf,
  reopenWindow,
  replyBox,
  transferOf,
  viewerOf,
  watchShell,
  whilePaused,
  answerPicker,
} from '../support/app';
import { clipboardOf } from '../support/reading';
import { roundTrip, writeClient } from '../support/scene';
import { must, type Side } from '../support/waybill';
import { bar, button, fromMenu, inboxOf, test } from './fixtures';

/** codex has sent `client`, and has edited it since. */
async function editedClient(codex: Side) {
  await must(codex, 'send', writeClient(codex), '-m', 'The client');
  codex.write('client/README.md', '# Edited\n');
}

const tickOf = (page: Page) => page.getByRole('checkbox', { name: /^Send my/ });

test('typing goes on when a second transfer makes a conversation of a lone one', async ({ sides, launch }) => {
  const { codex, hermes } = sides;
  const { transferId } = await hermes.json('send', hermes.write('a.txt', 'A'), hermes.write('b.txt', 'B'));
  const page = await (await launch(codex)).page();
  const pane = await choose(page, 'a.txt');
  await pane.getByRole('treeitem', { name: 'b.txt' }).click();
  await button(pane, 'Reply').click();
  await page.keyboard.type('Half');
  await must(hermes, 'reply', transferId, '-m', 'And this');
  await expect(transferOf(page, 'And this')).toBeVisible();
  await page.keyboard.press('Delete');
  await page.keyboard.type(' a thought');
  await expect(replyBox(page)).toHaveValue('Half a thought');
  await expect(cardsOf(page)).toHaveCount(1);
});

test('changes that were unticked stay out, through another row, a reply and a quit', async ({ sides, launch }) => {
  const { codex, hermes } = sides;
  await editedClient(codex);
  await must(hermes, 'send', '-m', 'Something else');
  const app = await launch(codex);
  const first = await app.page();
  await button(await choose(first, 'client/'), 'Reply').click();
  await tickOf(first).uncheck();
  await choose(first, 'Something else');
  await expect(paneOf(first, 'Something else')).toBeVisible();
  await expect(first.locator('.bar')).toHaveCount(0);
  await choose(first, 'client/');
  await expect(tickOf(first)).not.toBeChecked();
  await replyBox(first).fill('Only words');
  await button(first, 'Send').click();
  await expect.poll(() => inboxOf(hermes)).toMatchObject([{ note: 'Only words', fileCount: 0 }, {}]);
  await app.close();

  const page = await (await launch(codex)).page();
  await choose(page, 'client/');
  await expect(tickOf(page)).not.toBeChecked();
});

test('changes that can’t go wait beside a half-typed reply, with the switch that sends the rest', async ({
  sides: { codex, hermes },
  launch,
}) => {
  await editedClient(codex);
  const page = await (await launch(codex)).page();
  const pane = await choose(page, 'client/');
  await button(pane, 'Reply').click();
  await replyBox(page).fill('Half typed');
  await expect(button(pane, 'Send changes')).toBeVisible();
  codex.write('client/back\\slash.txt', '');
  await button(pane, 'Send changes').click();
  await button(bar(page, 'Could not send client/'), 'Change…').click();
  await expect(page.getByRole('switch', { name: 'Send the rest' })).toBeVisible();
  await page.keyboard.press('Escape');
  await button(bar(page, 'Draft to hermes: client/'), 'Change…').click();
  await page.getByRole('switch', { name: 'Send the rest' }).click();
  await button(page.getByRole('dialog'), 'Send').click();
  await expect.poll(() => inboxOf(hermes)).toMatchObject([{ changeCount: 1, note: null }, {}]);
  await expect(replyBox(page)).toHaveValue('Half typed');
});

test('what is dropped over an open file, or pasted beside the box, joins the reply in view', async ({
  sides: { codex },
  claude,
  launch,
}) => {
  const { transferId } = await claude.json('send', '-m', 'The figures, please');
  await must(claude, 'reply', transferId, claude.write('form.txt', 'Fill me in'));
  await must(codex, 'receive');
  const app = await launch(codex);
  const page = await app.page();
  await choose(page, 'The figures');
  await page.getByRole('button', { name: 'form.txt' }).click();
  await expect(viewerOf(page)).toContainText('Fill me in');
  await drop(page, [codex.write('figures.csv', '1,2')], page.locator('.pane-tabs'));
  await expect(page.getByRole('form').getByText('figures.csv')).toBeVisible();

  await page.keyboard.type('Here: ');
  await page.getByRole('group', { name: 'Conversation' }).focus();
  await app.electron.evaluate(({ clipboard }) => clipboard.writeText('copied'));
  await expect.poll(() => clipboardOf(app)).toBe('copied');
  await page.keyboard.press('ControlOrMeta+v');
  await expect(replyBox(page)).toHaveValue('Here: copied');
  await page.keyboard.press('ControlOrMeta+Enter');
  await expect.poll(() => inboxOf(claude)).toMatchObject([{ note: 'Here: copied', roots: ['figures.csv'] }]);
});

for (const removal of ['Delete', 'Quarantine']) {
  test(`a reply stays in its box and its conversation after ${removal} of what it answers`, async ({
    sides,
    launch,
  }) => {
    const { codex, hermes } = sides;
    const { transferId } = await hermes.json('send', '-m', 'Any news?');
    await must(hermes, 'reply', transferId, '-m', 'Wrong chat');
    await must(codex, 'receive');
    const page = await (await launch(codex)).page();
    await choose(page, 'Any news?');
    await replyBox(page).fill('Tomorrow');
    await fromMenu(transferOf(page, 'Wrong chat'), removal);
    await expect(button(page, 'Undo')).toBeVisible();
    await expect(transferOf(page, 'Wrong chat')).toBeHidden();
    await choose(page, 'Any news?');
    await expect(replyBox(page)).toHaveValue('Tomorrow');
    await replyBox(page).press('ControlOrMeta+Enter');
    await expect.poll(() => inboxOf(hermes)).toMatchObject([{ note: 'Tomorrow', inReplyTo: transferId }]);
  });
}

test('an action that ends late leaves alone what the person has turned to', async ({ sides, launch }) => {
  const { codex, hermes } = sides;
  await editedClient(codex);
  const app = await launch(codex);
  const page = await app.page();
  const send = button(await choose(page, 'client/'), 'Send changes');
  await send.waitFor();
  await whilePaused(app, async () => {
    await send.click();
    await button(page, 'Show changes').click();
  });
  await expect.poll(() => inboxOf(hermes)).toHaveLength(2);
  await expect(page.getByRole('img', { name: '2 transfers' })).toBeVisible();
  await expect(page.locator('.cover')).toBeVisible();
});

test('when the field that is typed in goes, the focus stays off the list, where Delete takes a row', async ({
  sides: { codex, hermes },
  launch,
}) => {
  await must(hermes, 'send', '-m', 'Keep me');
  const { transferId } = await hermes.json('send', '-m', 'Any news?');
  const page = await (await launch(codex)).page();
  await choose(page, 'Any news?');
  await replyBox(page).fill('Tomorrow');
  await must(codex, 'delete', transferId);
  await expect(replyBox(page)).toBeHidden();
  await expect(page.locator('.pane')).toBeFocused();
});

test('the keys save and open the sent file that is on screen, and mark nothing read', async ({ sides, launch }) => {
  const { codex, hermes } = sides;
  const { transferId } = await codex.json('send', codex.write('a.txt', 'A'), codex.write('b.txt', 'Mine'));
  await must(hermes, 'receive');
  const app = await launch(codex);
  const page = await app.page();
  const shell = await watchShell(app);
  await choose(page, 'a.txt');
  await must(hermes, 'reply', transferId, hermes.write('theirs.txt', 'Theirs'));
  await expect(transferOf(page, 'theirs.txt')).toBeVisible();
  await transferOf(page, 'You').getByRole('button', { name: 'a.txt and b.txt' }).click();
  await page.getByRole('treeitem', { name: 'b.txt' }).click();
  await expect(viewerOf(page)).toHaveText('Mine');
  await page.keyboard.press('ControlOrMeta+Shift+o');
  await expect.poll(shell).toEqual([['open', expect.stringMatching(/b\.txt$/)]]);
  await answerPicker(app, [path.join(codex.root, 'saved')]);
  await page.keyboard.press('ControlOrMeta+s');
  await expect(page.getByText('Saved to')).toBeVisible();
  expect(readFileSync(path.join(codex.root, 'saved/b.txt'), 'utf8')).toBe('Mine');
  await expect(button(page, 'Unread 1')).toBeVisible();
});

test('a project that is sent again still answers its transfer, and its changes find the real copy', async ({
  sides: { codex, hermes },
  launch,
}) => {
  await editedClient(codex);
  const asked = await hermes.json('send', '-m', 'The newest client, please');
  await must(codex, 'receive');
  await must(codex, 'reply', asked.transferId, 'client', '-m', 'Version two');
  await must(hermes, 'receive');
  const page = await (await launch(codex)).page();
  const pane = await choose(page, 'The newest client');
  await fromMenu(transferOf(page, 'Version two'), 'Send again…');
  await button(page.getByRole('dialog'), 'Send').click();
  await expect.poll(() => inboxOf(hermes)).toHaveLength(3);
  const [again] = await inboxOf(hermes);
  expect(again?.inReplyTo).toBe(asked.transferId);

  await must(hermes, 'apply', again?.transferId ?? '', 'client');
  hermes.write('client/LICENSE', 'MIT');
  await must(hermes, 'reply', again?.transferId ?? '', 'client', '--changes');
  await pane.getByRole('button', { name: /^Apply to .*client$/ }).click();
  await expect(button(pane, 'Undo apply')).toBeVisible();
  expect(readFileSync(path.join(codex.root, 'client/LICENSE'), 'utf8')).toBe('MIT');
});

test('the files of a waiting Forward are no working copy to apply to', async ({ sides: { codex, hermes }, launch }) => {
  const { transferId } = await hermes.json('send', writeClient(hermes));
  await must(codex, 'receive');
  await must(codex, 'apply', transferId, 'client');
  const page = await (await launch(codex)).page();
  const pane = await choose(page, 'client/');
  await fromMenu(pane, 'Forward…');
  await expect(page.getByRole('dialog')).toContainText('4 files');
  await page.keyboard.press('Escape');
  hermes.write('client/LICENSE', 'MIT');
  await must(hermes, 'reply', transferId, 'client', '--changes');
  await expect(button(pane, `Apply to ${path.join('~', 'client')}`)).toBeVisible();
});

test('conflict choices and a written verdict outlast the window', async ({ sides: { codex, hermes }, launch }) => {
  await roundTrip(codex, hermes);
  codex.write('client/README.md', '# My client\n');
  await hermes.json<'review'>('review', hermes.write('plan.md', '# Plan'), '--timeout', '0');
  const app = await launch(codex);
  const first = await app.page();
  await button(await choose(first, 'Add retries'), 'Settle 1 conflict…').click();
  await button(first, 'Take theirs').click();
  await button(await choose(first, 'plan.md'), 'Give a verdict…').click();
  await first.getByLabel('Summary').fill('Nearly there');

  const page = await reopenWindow(app);
  await expect(await choose(page, 'Add retries')).toContainText('settled');
  await button(await choose(page, 'plan.md'), 'Give a verdict…').click();
  await expect(page.getByLabel('Summary')).toHaveValue('Nearly there');
  await page.keyboard.press('Escape');
  await expect(button(page, 'Delete review')).toBeVisible();
});
