import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect } from '@playwright/test';
import { buildEnvelope } from '../../src/core/envelope/testing/build';
import { answerPicker, cardOf, drop, watchShell } from '../support/app';
import { PICTURE, sendDamaged } from '../support/scene';
import { must, treeOf } from '../support/waybill';
import { button, fromMenu, needs, step, test } from './fixtures';

test('each action on a received card does what it says @main', async ({ sides: { codex, hermes }, launch }) => {
  needs('tray');
  const app = await launch(codex);
  const page = await app.page();
  const [card, notice, shell] = [cardOf(page, 'plan.md'), page.getByRole('status').last(), await watchShell(app)];
  const { transferId } = await hermes.json('send', hermes.write('plan.md', '# The plan'));
  const file = path.join(codex.home, 'inbox', transferId, 'payload', 'plan.md');
  const clipboard = () => app.electron.evaluate((electron) => electron.clipboard.readText());

  await button(card, 'Show in folder').click();
  await expect.poll(shell).toEqual([['reveal', file]]);
  await expect(step(card, 'Read')).toHaveAccessibleName('Not reached');
  await button(card, 'Open').click();
  await expect.poll(shell).toEqual([['open', file]]);
  await expect(step(card, 'Read')).toHaveAccessibleName('Done');
  await fromMenu(card, 'Copy ID');
  await expect.poll(clipboard).toBe(transferId);
  await fromMenu(card, 'Copy path');
  await expect.poll(clipboard).toBe(file);
  await button(card, 'Verify again').click();
  await expect(notice).toContainText('every byte is as it arrived');

  await button(card, 'Quarantine').click();
  await expect(card).toContainText('It was quarantined by hand.');
  await expect.poll(() => existsSync(file)).toBe(false);
  await button(card, 'Release').click();
  await expect(card).toContainText('# The plan');

  appendFileSync(file, ', edited');
  await button(card, 'Open').click();
  await expect(notice).toContainText('This has changed since it arrived.');
  await button(card, 'Verify again').click();
  await expect(notice).toContainText('plan.md has changed since it arrived.');
  const copies = path.join(codex.root, 'copies');
  mkdirSync(copies);
  await answerPicker(app, [copies]);
  await fromMenu(card, 'Save to…');
  await expect(notice).toContainText('Saved to');
  expect(treeOf(copies)).toEqual({ 'plan.md': Buffer.from('# The plan') });

  await button(card, 'Quarantine').click();
  await expect(card).toContainText('Your edits were kept.');
  await button(card, 'Delete').click();
  await expect(page.getByText('No transfers yet')).toBeVisible();
  const trash = path.join(codex.root, '.local/share/Trash/files');
  await expect
    .poll(() => existsSync(trash) && Object.values(treeOf(trash)).map(String))
    .toContain('# The plan, edited');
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
    await expect(cardOf(page, name)).toContainText(`inside ${name}`);
    await button(cardOf(page, name), 'Open').click();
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
  const card = cardOf(page, 'report.pdf');
  await expect(card).toContainText('report.pdf is not the file that was packed.');
  await expect(card).toContainText('hermes has been told.');
  await expect(card.getByRole('button')).toHaveText(['', 'Verify again', 'Release', 'Delete', 'Details']);
  await button(card, 'Release').click();
  await expect(page.getByText('It stays in quarantine.')).toBeVisible();
  await button(card, 'Details').click();
  await page.getByRole('dialog').locator('summary').click();
  await expect(page.getByRole('dialog')).toContainText('hash-mismatch');
  await expect(button(page, 'Open')).toHaveCount(0);
});

test('details show the tree, hashes, omissions, checks and receipt', async ({ sides: { codex, hermes }, launch }) => {
  const page = await (await launch(codex)).page();
  for (const name of ['site/img/cover.png', 'site/debug.log']) hermes.write(name, PICTURE);
  const { transferId, files } = await hermes.json('send', 'site', '--exclude', '*.log');
  await expect(cardOf(page, 'site/').locator('img')).toHaveJSProperty('naturalWidth', 480);
  await button(cardOf(page, 'site/'), 'Details').click();
  const details = page.getByRole('dialog');
  await details.getByText('cover.png').click();
  for (const text of [
    files[0]?.sha256 ?? '?',
    'site/debug.log · excluded',
    'Every SHA-256 matches',
    'Proven: signed',
    transferId,
  ]) {
    await expect(details).toContainText(text);
  }
});

test('a picture that declares a vast size gets no thumbnail', async ({ sides: { codex, hermes }, launch }) => {
  const vast = Buffer.from('R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7', 'base64');
  for (const sizeAt of [6, 8]) vast.writeUInt16LE(10_000, sizeAt);
  await must(hermes, 'send', hermes.write('a.gif', vast), hermes.write('b.png', PICTURE));
  const card = cardOf(await (await launch(codex)).page(), 'a.gif');
  await expect(card.getByRole('button', { name: 'b.png' }).locator('img')).toBeVisible();
  await expect(card.locator('img')).toHaveCount(1);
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
  const card = cardOf(page, '<b>bold</b> & {{peer}} $t(tray.quit) <U+202E>evil');
  for (const text of ['<img src=x onerror=alert(1)>', '<i>invoice<U+202E>fdp.exe', '<script>alert(1)</script>']) {
    await expect(card).toContainText(text);
  }
  await button(card, 'Details').click();
  await expect(page.getByRole('dialog')).toContainText('<i>invoice<U+202E>fdp.exe');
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
  const cards = page.getByRole('article');
  await expect(cards.first()).toContainText('Claims to be from script');
  await expect(cards.first()).toHaveAttribute('aria-setsize', '151');
  await cards.first().focus();
  for (let n = 0; n < 12; n++) {
    await page.keyboard.press('ArrowDown');
    await expect(page.locator(':focus')).toHaveAttribute('aria-posinset', String(n + 2));
  }
  await expect(async () => {
    await page.locator('.cards').evaluate((list) => list.scrollTo(0, list.scrollHeight));
    await expect(cardOf(page, 'outgoing.txt')).toBeInViewport({ timeout: 500 });
  }).toPass();
  expect(await cards.count()).toBeLessThan(15);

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
  const card = page.getByRole('article');
  const answer = async (verdict: string, summary: string) => {
    await button(card, 'Give a verdict…').click();
    await page.getByRole('combobox', { name: 'Verdict' }).selectOption(verdict);
    await page.getByLabel('Summary').fill(summary);
  };

  const first = hermes.json<'review'>('review', hermes.write('plan.md', 'one'));
  await expect(card).toContainText('Your turn');
  await expect(card.getByRole('button', { name: 'plan.md' })).toContainText('one');
  await answer('changes', 'Not yet');
  await expect(page.getByRole('dialog')).toHaveAccessibleName('Verdict for hermes: plan.md');
  await button(page, 'Add a finding').click();
  await page.getByLabel('Severity').selectOption('blocker');
  await page.getByLabel('What is wrong').fill('No rollback');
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
  await expect(card.locator('summary')).toHaveText(['Round 1Changes asked · 1 blocker', 'Round 2Clean · “Good now”']);
  await card.getByText('Round 1').click();
  await expect(card.getByText('No rollback')).toBeVisible();
});

test('a round that has arrived and gets no verdict can be given up from its card', async ({
  sides: { codex, hermes },
  launch,
}) => {
  const page = await (await launch(codex)).page();
  const card = page.getByRole('article');
  const review = codex.json<'review'>('review', codex.write('plan.md', 'one'));
  await expect(step(card, 'Handed off')).toHaveAccessibleName('Done');
  await must(hermes, 'receive');
  await expect(step(card, 'Verified there')).toHaveAccessibleName('Done');
  await button(card, 'Stop waiting').click();
  expect(await review).toMatchObject({ status: 1, outcome: 'failed' });
  await expect(card).toContainText('Your turn');
  await expect(button(card, 'Stop waiting')).toBeHidden();
});
