import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { expect } from '@playwright/test';
import {
  answerPicker,
  cardOf,
  cardsOf,
  choose,
  drop,
  paneOf,
  replyBox,
  transferOf,
  viewerOf,
  watchShell,
} from '../support/app';
import { longConversation } from '../support/scene';
import { must, type Side, treeOf } from '../support/waybill';
import { bar, button, fromMenu, inboxOf, step, test } from './fixtures';

/** hermes answers a question of codex's with a log. */
async function answered({ codex, hermes }: Record<'codex' | 'hermes', Side>) {
  const question = await codex.json('send', '--note', '## Why did the **nightly** build fail?');
  await must(hermes, 'receive');
  const log = hermes.write('build.log', 'step 1\nout of memory\n');
  const answer = await hermes.json(
    'reply',
    question.transferId,
    log,
    hermes.write('also.txt', 'more'),
    '-m',
    'See the log',
  );
  await must(codex, 'receive');
  return { question, answer };
}

test('a conversation is one row, with a card for each transfer and its files over it @main', async ({
  sides,
  launch,
}) => {
  const { question, answer } = await answered(sides);
  const page = await (await launch(sides.codex)).page();
  await expect(cardsOf(page)).toHaveText([/^Why did the nightly build fail\?2.*hermes.*Answered/]);
  const pane = await choose(page, 'nightly');
  await expect(pane.locator('.transfer-head code')).toHaveText(
    [question, answer].map((one) => one.transferId.slice(-8)),
  );
  await expect(page.frameLocator('.note-text iframe').locator('strong')).toHaveText('nightly');
  const card = transferOf(page, 'See the log');
  await expect(step(card, 'Read')).toHaveAccessibleName('Done');

  await card.getByRole('button', { name: 'build.log' }).click();
  await expect(viewerOf(page)).toContainText('out of memory');
  await page.keyboard.press('Escape');
  await expect(card.getByRole('button', { name: 'build.log' })).toBeFocused();
  await button(card, 'Read').click();
  await expect(card).toContainText('Proven: signed');

  await button(card, 'Quarantine').click();
  await expect(cardsOf(page)).toHaveCount(2);
  await button(page, 'Undo').click();
  await expect(cardsOf(page)).toHaveCount(1);
  await fromMenu(transferOf(page, 'You'), 'Delete');
  await expect(cardsOf(page)).toHaveText([/^also\.txt and build\.log|^build\.log and also\.txt/]);
  await expect(paneOf(page)).toContainText('which is not here');
});

test('the reply box takes drops for its own peer, and keeps what is written through an arrival and a quit', async ({
  sides: { codex, hermes },
  claude,
  launch,
}) => {
  const { transferId } = await claude.json('send', '--note', 'The figures, please');
  const app = await launch(codex);
  const first = await app.page();
  await choose(first, 'The figures');
  await drop(first, [codex.write('figures.csv', '1,2')], transferOf(first, 'The figures'));
  await expect(first.getByRole('form')).toContainText('figures.csv');
  await first.keyboard.type('Here they');
  const more = await claude.json('reply', transferId, '--note', 'For March');
  await expect(transferOf(first, 'For March')).toBeVisible();
  await first.keyboard.type(' are');
  await expect(replyBox(first)).toHaveValue('Here they are');
  await expect(first.locator('.bar')).toHaveCount(0);
  await app.close();

  const page = await (await launch(codex)).page();
  await expect(bar(page, 'Draft to claude')).toContainText('Here they are');
  await choose(page, 'The figures');
  await replyBox(page).press('ControlOrMeta+Enter');
  const reply = { note: 'Here they are', roots: ['figures.csv'], inReplyTo: more.transferId };
  await expect.poll(() => inboxOf(claude)).toMatchObject([reply]);
  await expect(replyBox(page)).toHaveValue('');
  await expect(cardsOf(page)).toHaveCount(1);
  expect(await inboxOf(hermes)).toEqual([]);
});

test('a reply still goes if a terminal deletes what it answers', async ({ sides: { codex, hermes }, launch }) => {
  const { transferId } = await hermes.json('send', '--note', 'Any news?');
  const page = await (await launch(codex)).page();
  await choose(page, 'Any news?');
  await replyBox(page).fill('Tomorrow');
  await must(codex, 'delete', transferId);
  await button(bar(page, 'Draft to hermes'), 'Edit…').click();
  await button(page, 'Send').click();
  await expect.poll(() => inboxOf(hermes)).toMatchObject([{ note: 'Tomorrow' }]);
});

test('a search opens the file that matched, by its text or its name', async ({ sides, launch }) => {
  await answered(sides);
  const page = await (await launch(sides.codex)).page();
  await page.getByRole('searchbox').fill('memory');
  await cardOf(page, 'build.log').click();
  await expect(viewerOf(page)).toContainText('out of memory');
  await page.getByRole('searchbox').first().fill('also.t');
  await cardOf(page, 'also.txt').click();
  await expect(viewerOf(page)).toHaveText('more');
});

test('the keys save, open, mark unread and reply', async ({ sides, launch }) => {
  const { codex } = sides;
  await answered(sides);
  const app = await launch(codex);
  const page = await app.page();
  const shell = await watchShell(app);
  await choose(page, 'nightly');
  await expect(button(page, 'Unread')).toBeVisible();
  const copies = path.join(codex.root, 'copies');
  mkdirSync(copies);
  await answerPicker(app, [copies]);
  await page.keyboard.press('ControlOrMeta+s');
  await expect(page.getByText('Saved to')).toBeVisible();
  expect(Object.keys(treeOf(copies)).sort()).toEqual(['also.txt', 'build.log']);
  await page.keyboard.press('ControlOrMeta+Shift+o');
  await expect.poll(shell).toEqual([['reveal', expect.stringContaining('payload')]]);
  await page.keyboard.press('ControlOrMeta+u');
  await expect(button(page, 'Unread 1')).toBeVisible();
  await page.keyboard.press('ControlOrMeta+r');
  await expect(replyBox(page)).toBeFocused();
});

test('a long conversation opens at its end, draws only what is near, and stays put while it is read', async ({
  sides: { codex, hermes },
  launch,
}) => {
  const newest = await longConversation(hermes, codex, 60);
  const page = await (await launch(codex)).page();
  await button(page, 'Mark all read').click();
  await expect(button(page, 'Unread')).toBeVisible();
  await choose(page, 'Note 1');
  await expect(transferOf(page, 'Note 60')).toBeInViewport();
  expect(await page.locator('.transfer').count()).toBeLessThan(25);
  await must(hermes, 'reply', newest, '--note', 'One more');
  await expect(transferOf(page, 'One more')).toBeInViewport();

  await page.getByRole('group', { name: 'Conversation' }).evaluate((cards) => cards.scrollTo(0, 0));
  await expect(transferOf(page, /Note 1\b/)).toBeInViewport();
  await must(hermes, 'reply', newest, '--note', 'And another');
  await expect(cardsOf(page).getByRole('img', { name: '62 transfers' })).toBeVisible();
  await expect(page.locator('.slot')).toHaveCount(62);
  await expect(transferOf(page, /Note 1\b/)).toBeInViewport();
});
