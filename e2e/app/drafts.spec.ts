import { existsSync, readdirSync, renameSync, truncateSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, type Page } from '@playwright/test';
import { answerPicker, cardOf, drop, openSettings } from '../support/app';
import { must, type Side, treeOf } from '../support/waybill';
import { bar, button, inboxOf, needs, test } from './fixtures';

/** A count that no test outlasts, so that none races it. */
const waitForEver = (side: Side) => must(side, 'config', 'undoSeconds', '3600');

const outboxOf = async (side: Side) => (await side.json<'list'>('list', '--sent')).transfers;
const pathsSentTo = async (side: Side) =>
  (await inboxOf(side)).map((each) => Object.keys(treeOf(each.payloadDir ?? '')).sort());
const noteIn = (page: Page) => page.getByRole('textbox', { name: 'Note' });

function writeSite(side: Side) {
  side.write('site/.env', 'TOKEN=1');
  side.write('site/.gitignore', 'build/\n');
  side.write('site/build/out.js', 'built');
  return path.dirname(side.write('site/index.md', '# Site'));
}

test('a drop says what goes to whom and what stays, and leaves when its count ends @main', async ({
  sides: { codex, hermes },
  launch,
}) => {
  const page = await (await launch(codex)).page();
  await expect(button(page, 'Menu')).toBeVisible();
  // Each thing that the bar says is kept, since none of them stays for long.
  const said = await page.evaluateHandle(() => {
    const texts: string[] = [];
    const keep = () => texts.push(document.querySelector('.notice-bar')?.textContent ?? '');
    new MutationObserver(keep).observe(document.body, { subtree: true, childList: true, characterData: true });
    return texts;
  });
  await drop(page, [writeSite(codex)]);
  await expect.poll(() => pathsSentTo(hermes)).toEqual([['site/.gitignore', 'site/index.md']]);
  const all = async () => (await said.jsonValue()).join('\n');
  await expect
    .poll(all)
    .toMatch(
      /Sending site\/ to hermes in \d s.*2 files · 13 B · 1 secret left out \(\.env\) · 1 left out \(build\/\)[^]*Sent site\/ to hermes/,
    );
});

test('Undo takes a drop back before a byte has left, by mouse or by keyboard', async ({
  sides: { codex, hermes },
  launch,
}) => {
  await waitForEver(codex);
  const page = await (await launch(codex)).page();
  await page.getByRole('searchbox').fill('nothing like it');
  await drop(page, [codex.write('first.txt', '1')]);
  await expect(bar(page, 'first.txt').getByRole('timer')).toBeVisible();
  await drop(page, [codex.write('second.txt', '2')]);
  await expect(page.getByRole('timer')).toHaveCount(2);
  await button(bar(page, 'second.txt'), 'Undo').dblclick();
  await expect(bar(page, 'second.txt')).toContainText('Nothing was sent.');
  await expect(page.getByRole('timer')).toHaveCount(1);
  await page.keyboard.press('ControlOrMeta+z');
  await expect(page.getByRole('timer')).toHaveCount(0);
  await expect(page.locator('.bar')).toHaveCount(0);
  await expect(page.getByRole('searchbox')).toBeFocused();
  expect([await outboxOf(codex), readdirSync(hermes.downloads), treeOf(path.join(codex.home, 'app/drafts'))]).toEqual([
    [],
    [],
    {},
  ]);
});

test('Change stops the count, and takes a note, more peers, Git’s rules and a yes to secrets', async ({
  sides: { codex, hermes },
  claude,
  launch,
}) => {
  await waitForEver(codex);
  const page = await (await launch(codex)).page();
  await expect(button(page, 'Menu')).toBeVisible();
  await drop(page, [writeSite(codex)]);
  await expect(page.getByRole('timer')).toBeVisible();
  await button(page, 'Change…').click();
  await expect(page.getByRole('timer')).toBeHidden();
  await noteIn(page).fill('For both');
  await page.getByRole('checkbox', { name: 'claude' }).click();
  await expect(page.getByRole('dialog')).toContainText('Stays here (ignored by Git): site/build/');
  await page.getByRole('switch', { name: 'Include what Git ignores' }).click();
  await expect(page.getByRole('dialog')).toContainText('3 files');
  await page.getByRole('switch', { name: 'Include this secret' }).click();
  await expect(page.getByRole('dialog')).toContainText('4 files');
  await button(page, 'Send').click();
  for (const side of [hermes, claude]) {
    await expect
      .poll(() => pathsSentTo(side))
      .toEqual([['site/.env', 'site/.gitignore', 'site/build/out.js', 'site/index.md']]);
    expect(await inboxOf(side)).toMatchObject([{ note: 'For both' }]);
  }
});

test('with no wait a drop leaves at once, but a secret or an obstacle still asks first', async ({
  sides: { codex, hermes },
  launch,
}) => {
  const app = await launch(codex);
  const page = await app.page();
  await openSettings(page);
  await page.getByLabel('Wait before sending a drop').selectOption('Don’t wait');
  await expect(page.getByLabel('Wait before sending a drop')).toHaveValue('0');
  await page.keyboard.press('Escape');

  await answerPicker(app, [codex.write('.env', 'TOKEN=1')]);
  await button(page, 'Send files…').click();
  await expect(page.getByRole('switch', { name: 'Include this secret' })).not.toBeChecked();
  await expect(button(page, 'Send')).toBeDisabled();
  await button(page, 'Discard').click();
  await expect(page.getByRole('dialog')).toBeHidden();

  codex.write('notes/back\\slash.txt', 'no ZIP can name this');
  await drop(page, [path.dirname(codex.write('notes/fine.txt', 'fine'))]);
  await button(bar(page, 'Could not send notes/'), 'Change…').click();
  expect(await outboxOf(codex)).toEqual([]);
  await page.getByRole('switch', { name: 'Send the rest' }).click();
  await button(page, 'Send').click();
  await expect.poll(() => pathsSentTo(hermes)).toEqual([['notes/fine.txt']]);

  await drop(page, [codex.write('now.txt', 'now')]);
  await expect.poll(() => inboxOf(hermes)).toHaveLength(2);
});

test('a secret that is dropped by name can be left out, or sent', async ({ sides: { codex, hermes }, launch }) => {
  const page = await (await launch(codex)).page();
  await expect(page.getByRole('searchbox')).toBeVisible();
  const dropped = [codex.write('.env', 'TOKEN=1'), codex.write('plan.md', 'plan')];
  const choices = [button(page, 'Leave it out'), page.getByRole('switch', { name: 'Include this secret' })];
  for (const [index, choice] of choices.entries()) {
    await drop(page, dropped);
    await button(bar(page, 'Could not send .env'), 'Change…').click();
    await expect(page.getByRole('dialog')).toContainText('.env looks like a secret.');
    await choice.click();
    await button(page, 'Send').click();
    await expect.poll(() => inboxOf(hermes)).toHaveLength(index + 1);
  }
  expect(await pathsSentTo(hermes)).toEqual([['.env', 'plan.md'], ['plan.md']]);
});

test('a draft outlives Escape, its window and a quit, and a drop that was counting returns unsent', async ({
  sides: { codex, hermes },
  launch,
}) => {
  await waitForEver(codex);
  const app = await launch(codex);
  const first = await app.page();
  await answerPicker(app, [codex.write('plan.md', 'plan')]);
  await button(first, 'Send files…').click();
  await noteIn(first).fill('A long thought');
  await first.keyboard.press('Escape');
  await expect(bar(first, 'Draft to hermes: plan.md')).toContainText('A long thought');
  await drop(first, [codex.write('late.txt', 'late')]);
  await expect(first.getByRole('timer')).toBeVisible();

  // The count moves to where it can still be stopped.
  await first.close();
  await expect(button(bar(await app.page('drafts'), 'late.txt'), 'Undo')).toBeVisible();
  await app.close();

  await must(codex, 'config', 'undoSeconds', '0');
  const page = await (await launch(codex)).page();
  await expect(bar(page, 'Draft to hermes: late.txt')).toBeVisible();
  await button(bar(page, 'plan.md'), 'Edit…').click();
  await expect(noteIn(page)).toHaveValue('A long thought');
  await page.keyboard.press('ControlOrMeta+Enter');
  await expect.poll(() => inboxOf(hermes)).toMatchObject([{ note: 'A long thought', roots: ['plan.md'] }]);
});

test('a folder that was sent before offers to go as changes, and from then on does so by default', async ({
  sides: { codex, hermes },
  launch,
}) => {
  await waitForEver(codex);
  const site = writeSite(codex);
  await must(codex, 'send', site);
  codex.write('site/index.md', '# Edited');
  const page = await (await launch(codex)).page();
  await expect(button(page, 'Menu')).toBeVisible();
  await drop(page, [site]);
  await button(page, 'Send only the 1 change').click();
  await expect.poll(async () => (await pathsSentTo(hermes))[0]).toEqual(['site/index.md']);

  for (const name of ['a.md', 'b.md']) codex.write(`site/${name}`, name);
  await drop(page, [site]);
  await expect(page.locator('.bar:has([role=timer])')).toContainText('Only the 2 changes since last time');
  await button(page, 'Change…').click();
  await expect(page.getByRole('switch', { name: 'Send only the 2 changes' })).toBeChecked();
  await button(page, 'Send').click();
  await expect.poll(async () => (await pathsSentTo(hermes))[0]).toEqual(['site/a.md', 'site/b.md']);
});

test('Forward sends the bytes that were verified to another peer, even if the stored copy was edited', async ({
  sides: { codex, hermes },
  claude,
  launch,
}) => {
  await must(hermes, 'send', hermes.write('app.asar', 'as it arrived'), '--note', 'Pass it on');
  writeFileSync(path.join((await inboxOf(codex))[0]?.payloadDir ?? '', 'app.asar'), 'edited');
  const page = await (await launch(codex)).page();
  await cardOf(page, 'app.asar').click({ button: 'right' });
  await page.getByRole('menuitem', { name: 'Forward…' }).click();
  await expect(page.getByRole('checkbox', { name: 'claude' })).toBeChecked();
  await button(page, 'Send').click();
  await expect.poll(() => inboxOf(claude)).toMatchObject([{ note: 'Pass it on', roots: ['app.asar'], totalBytes: 13 }]);
  await expect.poll(() => readdirSync(path.join(codex.home, 'app/drafts'))).toEqual([]);
});

test('a drop on the drop target is answered there: sent, waiting, failed and under way', async ({
  sides: { codex, hermes },
  launch,
}) => {
  needs('tray');
  const app = await launch(codex, { args: ['--hidden'] });
  const target = await app.page('drop-target');
  const huge = codex.write('huge.img', '');
  truncateSync(huge, 80e9);
  await drop(target, [huge]);
  const panel = await app.page('drafts');
  await expect(bar(panel, 'Could not send huge.img')).toContainText('The files come to 80 GB, and the limit is 69 GB.');
  await expect(target.getByRole('button')).toContainText('Not sent to');

  await drop(target, [codex.write('a.txt', 'a')]);
  await Promise.all([
    expect(bar(panel, 'Sent a.txt to hermes')).toBeVisible(),
    expect(target.getByRole('button')).toContainText('Sent to'),
  ]);
  renameSync(hermes.downloads, `${hermes.downloads}.unmounted`);
  await drop(target, [codex.write('b.txt', 'b')]);
  await Promise.all([
    expect(bar(panel, 'Waiting for hermes')).toBeVisible(),
    expect(target.getByRole('button')).toContainText('Waiting for'),
  ]);

  truncateSync(huge, 8e9);
  await drop(target, [huge]);
  await expect(bar(panel, 'Sending huge.img')).toContainText(/Packing · .* of 8 GB/);
  await button(panel, 'Cancel').click();
  await expect(bar(panel, 'Took back huge.img')).toBeVisible();
  await button(panel, 'Discard').click();
  await expect.poll(() => panel.isClosed()).toBe(true);
  expect(app.electron.windows()).toHaveLength(1);
  expect(existsSync(huge)).toBe(true);
});

test('a Change that comes too late opens nothing, and the next drop is answered', async ({ sides, launch }) => {
  const { codex, hermes } = sides;
  await must(codex, 'config', 'undoSeconds', '0');
  const page = await (await launch(codex)).page();
  await expect(button(page, 'Menu')).toBeVisible();
  // The request that a press on Change makes, on its way while the count ends.
  await page.evaluate(() => {
    let asked = false;
    window.waybill.onPush((message) => {
      const sent = 'status' in message && message.status.drafts?.find(({ stage }) => stage === 'sending');
      if (!sent || asked) return;
      asked = true;
      void window.waybill.request('editDraft', sent.id);
    });
  });
  await drop(page, [codex.write('first.txt', '1')]);
  await expect(bar(page, 'Sent first.txt')).toBeVisible();
  expect(await page.getByRole('dialog').count()).toBe(0);
  await expect(page.locator('.bar')).toHaveCount(0);
  await drop(page, [codex.write('second.txt', '2')]);
  await expect.poll(() => pathsSentTo(hermes)).toEqual([['second.txt'], ['first.txt']]);
});

test('bars cover neither the pane nor a tall sheet, however narrow the window', async ({ sides, launch }) => {
  const { codex, hermes } = sides;
  await waitForEver(codex);
  await must(hermes, 'send', hermes.write('plan.md', '# Plan'));
  const page = await (await launch(codex)).page();
  await cardOf(page, 'plan.md').click();
  await drop(page, [codex.write('a.txt', 'a')]);
  const covers = (selector: string) =>
    page.locator(selector).evaluate((element) => {
      const [box, bar] = [element, document.querySelector('.bar')].map((each) => each?.getBoundingClientRect());
      return !box || !bar || (bar.top < box.bottom && bar.right > box.left);
    });
  for (const width of [380, 700, 900]) {
    await page.setViewportSize({ width, height: 600 });
    await expect.poll(() => covers('.pane')).toBe(false);
    await openSettings(page);
    await expect.poll(() => covers('dialog')).toBe(false);
    await page.keyboard.press('Escape');
  }
});
