import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect } from '@playwright/test';
import { buildEnvelope } from '../../src/core/envelope/testing/build';
import { answerPicker, cardOf, cardsOf, choose, drop, paneOf, viewerOf, watchShell } from '../support/app';
import { PICTURE, sendDamaged } from '../support/scene';
import { must, treeOf } from '../support/waybill';
import { button, fromMenu, needs, step, test } from './fixtures';

test('each action on a received card does what it says @main', async ({ sides: { codex, hermes }, launch }) => {
  needs('tray');
  const app = await launch(codex);
  const page = await app.page();
  const card = paneOf(page, 'plan.md');
  const notice = page.getByRole('status').last();
  const shell = await watchShell(app);
  const { transferId } = await hermes.json('send', hermes.write('plan.md', '# The plan'));
  const file = path.join(codex.home, 'inbox', transferId, 'payload', 'plan.md');
  const clipboard = () => app.electron.evaluate((electron) => electron.clipboard.readText());

  await page.getByRole('listbox').press('ArrowDown');
  await expect(step(card, 'Read')).toHaveAccessibleName('Not reached');
  await button(card, 'Open').click();
  await expect.poll(shell).toEqual([['open', file]]);
  await expect(step(card, 'Read')).toHaveAccessibleName('Done');
  await fromMenu(card, 'Show in folder');
  await expect.poll(shell).toEqual([['reveal', file]]);
  await fromMenu(card, 'Copy ID');
  await expect.poll(clipboard).toBe(transferId);
  await fromMenu(card, 'Copy path');
  await expect.poll(clipboard).toBe(file);
  await button(card, 'Verify again').click();
  await expect(notice).toContainText('every byte is as it arrived');

  await button(card, 'Quarantine').click();
  await expect(card).toContainText('It was quarantined by hand.');
  await expect.poll(() => existsSync(file)).toBe(false);
  await button(card, 'Verify again').click();
  await expect(notice).toContainText('It passes every check, and can be released.');
  await button(card, 'Release').click();
  await expect(viewerOf(page).getByRole('heading')).toHaveText('The plan');

  appendFileSync(file, ', edited');
  await button(card, 'Open').click();
  await expect(notice).toContainText('This has changed since it arrived.');
  await button(card, 'Verify again').click();
  await expect(notice).toContainText('plan.md has changed since it arrived.');
  const copies = path.join(codex.root, 'copies');
  mkdirSync(copies);
  await answerPicker(app, [copies]);
  await button(card, 'Save to…').click();
  await expect(notice).toContainText('Saved to');
  expect(treeOf(copies)).toEqual({ 'plan.md': Buffer.from('# The plan') });

  await button(card, 'Quarantine').click();
  await expect(card).toContainText('Your edits were kept.');
  await button(card, 'Delete').click();
  await expect(page.getByText('No transfers yet')).toBeVisible();
  await button(page, 'Undo').click();
  await expect(card).toContainText('Your edits were kept.');
  expect(Object.values(treeOf(path.join(codex.home, 'quarantine'))).map(String)).toContain('# The plan, edited');
});

test('a payload named app.asar is an ordinary file, and what could run is only revealed', async ({
  sides: { codex, hermes },
  launch,
}) => {
  const app = await launch(codex);
  const page = await app.page();
  const shell = await watchShell(app);
  for (const name of ['app.asar', 'setup.sh']) {
    const { transferId } = await hermes.json('send', hermes.write(name, `inside ${name}`));
    await choose(page, name);
    await expect(viewerOf(page)).toContainText(`inside ${name}`);
    await button(paneOf(page, name), 'Open').click();
    await expect.poll(shell).toEqual([['reveal', path.join(codex.home, 'inbox', transferId, 'payload', name)]]);
    await expect(page.getByText('could run code')).toBeVisible();
  }
  await hermes.watch();
  await drop(page, [codex.write('out/electron.asar', 'going out')]);
  await expect(step(cardOf(page, 'electron.asar'), 'Verified there')).toHaveAccessibleName('Done');
});

test('a quarantined card says what was wrong, and offers no way in @main', async ({
  sides: { codex, hermes },
  launch,
}) => {
  const page = await (await launch(codex)).page();
  await sendDamaged(hermes, codex, 'report.pdf');
  await expect(cardOf(page, 'report.pdf')).toContainText('Quarantined: contents differ');
  const card = await choose(page, 'report.pdf');
  await expect(card).toContainText('report.pdf is not the file that was packed.');
  await expect(card).toContainText('hermes has been told.');
  await expect(card.locator('.actions').getByRole('button')).toHaveText(['Verify again', 'Delete', '']);
  await expect(card).toContainText('hash-mismatch');
  await button(card, 'Files').click();
  await expect(card).toContainText('Nothing in quarantine is unpacked or shown.');
  await expect(page.locator('iframe')).toHaveCount(0);
});

test('the pane shows omissions, checks and the receipt, and a sent transfer its files', async ({
  sides: { codex, hermes },
  launch,
}) => {
  const page = await (await launch(codex)).page();
  for (const name of ['site/img/cover.png', 'site/debug.log']) hermes.write(name, PICTURE);
  const { transferId } = await hermes.json('send', 'site', '--exclude', '*.log');
  const pane = await choose(page, 'site/');
  await button(pane, 'Checks').click();
  for (const text of ['site/debug.log · excluded', 'Every SHA-256 matches', 'Proven: signed', transferId])
    await expect(pane).toContainText(text);

  await must(codex, 'send', ...['10.txt', '9.txt'].map((name) => codex.write(name, name)));
  await choose(page, '9.txt');
  await expect(pane.getByRole('treeitem')).toHaveText([/^9\.txt/, /^10\.txt/]);
  await expect(viewerOf(page)).toHaveText('9.txt');
});

test('markup and right-to-left overrides from a peer stay plain text', async ({
  sides: { codex, hermes },
  launch,
  desktop,
}) => {
  needs('tray');
  const page = await (await launch(codex)).page();
  const note = '<b>bold</b> & {{peer}} $t(tray.quit) \u202Eevil\n<img src=x onerror=alert(1)>';
  await must(hermes, 'send', hermes.write('<i>invoice\u202Efdp.exe', '<script>alert(1)</script>'), '--note', note);
  await expect(cardOf(page, '<i>invoice<U+202E>fdp.exe')).toContainText(
    '<b>bold</b> & {{peer}} $t(tray.quit) <U+202E>evil',
  );
  await expect(await choose(page, 'invoice')).toContainText('<img src=x onerror=alert(1)>');
  await expect(viewerOf(page)).toContainText('<script>alert(1)</script>');
  await expect(page.locator('#root').locator('b, i, img, script')).toHaveCount(0);
  expect(await page.content()).not.toContain('\u202E');
  await expect
    .poll(async () => (await desktop.notifications())[0]?.body)
    .toBe('&lt;b&gt;bold&lt;/b&gt; &amp; {{peer}} $t(tray.quit) &lt;U+202E&gt;evil');
});

test('a long history is filtered, searched and scrolled with only a few cards drawn', async ({
  sides: { codex, hermes },
  launch,
}) => {
  await must(codex, 'peer', 'add', 'script', '--folder', hermes.root);
  await must(codex, 'send', codex.write('outgoing.txt', 'out'));
  const parties = { sender: { name: 'script', node: 'script' }, recipient: { name: 'codex', node: 'codex' } };
  for (let n = 0; n < 150; n++) {
    const { name, bytes } = buildEnvelope({ ...parties, files: { [`file-${n}.txt`]: randomUUID() } });
    writeFileSync(path.join(codex.downloads, name), bytes);
  }
  await must(codex, 'receive');
  const page = await (await launch(codex)).page();
  const cards = cardsOf(page);
  await expect(cards.first()).toContainText('Claims to be from script');
  await expect(cards.first()).toHaveAttribute('aria-setsize', '151');
  await page.getByRole('listbox').focus();
  for (let n = 0; n < 12; n++) {
    await page.keyboard.press('ArrowDown');
    await expect(page.getByRole('option', { selected: true })).toHaveAttribute('aria-posinset', String(n + 1));
  }
  await expect(async () => {
    await page.locator('.cards').evaluate((list) => list.scrollTo(0, list.scrollHeight));
    await expect(cardOf(page, 'outgoing.txt')).toBeInViewport({ timeout: 500 });
  }).toPass();
  expect(await cards.count()).toBeLessThan(20);

  await page.keyboard.press('ControlOrMeta+f');
  await page.keyboard.type('FILE-77.');
  await expect(cards).toHaveText([/file-77\.txt/]);
  await button(page, 'Sent').click();
  await button(page, 'Search everything').click();
  await expect(cards).toHaveText([/file-77\.txt/]);
  await page.getByRole('searchbox').clear();
  await button(page, 'Sent').click();
  await expect(cards).toHaveText([/outgoing\.txt/]);
  await button(page, 'Unread 150').click();
  await expect(cards.first()).toHaveAttribute('aria-setsize', '150');
});

test('a review is one card, and can be answered from it', async ({ sides: { codex, hermes }, launch }) => {
  const page = await (await launch(codex)).page();
  const card = paneOf(page);
  const answer = async (verdict: string, summary: string) => {
    await button(card, 'Give a verdict…').click();
    await page.getByRole('combobox', { name: 'Verdict' }).selectOption(verdict);
    await page.getByLabel('Summary').fill(summary);
  };

  const first = hermes.json<'review'>('review', hermes.write('plan.md', 'one'));
  await choose(page, 'Your turn');
  await expect(viewerOf(page)).toContainText('one');
  await answer('changes', 'Not yet');
  await expect(page.getByRole('dialog')).toHaveAccessibleName('Verdict for hermes: plan.md');
  await button(page, 'Add a finding').click();
  await page.getByLabel('Severity').selectOption('blocker');
  await page.getByLabel('What is wrong').fill('No rollback');
  // What has been written outlives a stray Escape.
  await page.keyboard.press('Escape');
  await button(card, 'Give a verdict…').click();
  await expect(page.getByLabel('Summary')).toHaveValue('Not yet');
  await button(page, 'Send verdict').click();
  expect(await first).toMatchObject({
    outcome: 'changes',
    findings: [{ severity: 'blocker', message: 'No rollback' }],
  });
  await expect(card).toContainText('Waiting for hermes');

  const second = hermes.json<'review'>('review', hermes.write('plan.md', 'two'));
  await answer('clean', 'Good now');
  await button(page, 'Send verdict').click();
  expect(await second).toMatchObject({ outcome: 'clean', round: 2 });
  await expect(card.locator('.verdict h3')).toHaveText(['Round 1 · Changes asked · 1 blocker', 'Round 2 · Clean']);
  await expect(card.locator('.verdict').getByText('No rollback')).toBeVisible();
  await card
    .getByRole('button', { name: /^plan\.md/ })
    .first()
    .click();
  await expect(viewerOf(page)).toContainText('one');
  await expect(cardsOf(page)).toHaveCount(1);

  await page.getByRole('listbox').press('Delete');
  await expect(page.getByText('Deleted 4 transfers.')).toBeVisible();
  await expect(cardsOf(page)).toHaveCount(0);
});

test('a round that has arrived and gets no verdict can be given up from its card', async ({
  sides: { codex, hermes },
  launch,
}) => {
  const page = await (await launch(codex)).page();
  const card = paneOf(page);
  const review = codex.json<'review'>('review', codex.write('plan.md', 'one'));
  await page.getByRole('option', { name: 'Review: plan.md' }).click();
  await expect(step(card, 'Handed off')).toHaveAccessibleName('Done');
  await must(hermes, 'receive');
  await expect(step(card, 'Verified there')).toHaveAccessibleName('Done');
  await button(card, 'Stop waiting').click();
  expect(await review).toMatchObject({ status: 1, outcome: 'failed' });
  await expect(card).toContainText('Your turn');
  await expect(button(card, 'Stop waiting')).toBeHidden();
});
