import { randomBytes } from 'node:crypto';
import { renameSync, truncateSync } from 'node:fs';
import path from 'node:path';
import { expect, type Page } from '@playwright/test';
import { tryLock } from '../../src/core/system/lock';
import { type App, cardOf, drop, openSettings } from '../support/app';
import { must, pair, startSide } from '../support/waybill';
import { bar, button, inboxOf, needs, test } from './fixtures';

const chip = (page: Page, name: string) => page.getByRole('banner').getByRole('button', { name });

test('every peer is in the header with its presence, and takes drops', async ({
  sides: { codex, hermes },
  claude,
  launch,
}) => {
  const page = await (await launch(codex)).page();
  await expect(chip(page, 'hermes')).toHaveAccessibleName('hermes default online');
  await drop(page, [codex.write('a.txt', 'a')], chip(page, 'claude'));
  await expect.poll(() => inboxOf(claude)).toMatchObject([{ roots: ['a.txt'] }]);
  expect(await inboxOf(hermes)).toEqual([]);

  renameSync(claude.downloads, `${claude.downloads}.unmounted`);
  await expect(chip(page, 'claude')).toHaveAccessibleName('claude offline');
  await must(codex, 'send', '--to', 'claude', '--note', 'later').catch(() => undefined);
  await expect(chip(page, 'claude')).toHaveAccessibleName('claude offline · 1 waiting');
  renameSync(`${claude.downloads}.unmounted`, claude.downloads);
  await expect(chip(page, 'claude')).toHaveAccessibleName(/^claude online/);
});

test('removing a peer says what it will cancel, and history stays in view without peers', async ({
  sides: { codex, hermes },
  launch,
}) => {
  renameSync(hermes.downloads, `${hermes.downloads}.unmounted`);
  await codex.run(['send', codex.write('plan.md', 'plan')]);
  const page = await (await launch(codex)).page();
  await chip(page, 'hermes').click();
  await expect(page.getByRole('menuitem').first()).toBeFocused();
  await page.getByRole('menuitem', { name: 'Manage peers…' }).click();
  await button(page, 'Edit').click();
  await button(page, 'Remove peer…').click();
  await expect(page.getByRole('alert')).toContainText('This cancels 1 transfer that is waiting for hermes.');
  await button(page, 'Remove hermes').click();
  await expect(button(page.getByRole('dialog'), 'Peers')).toBeFocused();
  await page.reload();
  await expect(cardOf(page, 'plan.md')).toContainText('Cancelled');
  await expect(button(page, 'Add a peer…')).toBeVisible();
});

const inboxBounds = async (app: App) =>
  (await app.electron.browserWindow(await app.page())).evaluate((window: Electron.BrowserWindow) => window.getSize());

/** Answers each picker with `file`, and keeps the folders in which they opened. */
const watchPicker = ({ electron }: App, file: string) =>
  electron.evaluateHandle(({ dialog }, answer) => {
    const folders: unknown[] = [];
    dialog.showOpenDialog = (...given: unknown[]) => {
      folders.push((given.at(-1) as Electron.OpenDialogOptions).defaultPath);
      return Promise.resolve({ canceled: false, filePaths: [answer] });
    };
    return folders;
  }, file);

test('the window’s size and the picker’s folder are as they were left', async ({ sides: { codex }, launch }) => {
  const file = codex.write('work/plan.md', 'plan');
  const before = await launch(codex);
  await watchPicker(before, file);
  await button(await before.page(), 'Send files…').click();
  await expect((await before.page()).getByRole('dialog')).toContainText('plan.md');
  expect(await inboxBounds(before)).toEqual([1200, 780]);
  const window = await before.electron.browserWindow(await before.page());
  await window.evaluate((each: Electron.BrowserWindow) => each.setSize(900, 640));
  await (await before.page()).waitForFunction(() => innerWidth <= 900);
  await before.close();

  const after = await launch(codex);
  const folders = await watchPicker(after, file);
  await button(await after.page(), 'Send files…').click();
  await expect.poll(() => folders.jsonValue()).toEqual([path.dirname(file)]);
  expect(await inboxBounds(after)).toEqual([900, 640]);
});

test('Settings say what the store takes and what cleaning up would free, and then free it', async ({
  sides: { codex, hermes },
  launch,
}) => {
  const ids: string[] = [];
  for (const name of ['read.bin', 'unread.bin'])
    ids.push((await hermes.json('send', hermes.write(name, randomBytes(1e6)))).transferId);
  await must(codex, 'receive');
  await must(codex, 'read', ids[0] ?? '');
  const app = await launch(codex);
  const page = await app.page();
  await openSettings(page);
  await button(page, 'Storage').click();
  const settings = page.getByRole('dialog');
  await expect(settings).toContainText('2 transfers take 4 MB');
  await expect(settings).toContainText('There is nothing to clean up.');
  await page.getByLabel('Clean up what is older than').selectOption('Any age');
  await expect(settings).toContainText('Cleaning up 1 transfer frees 2 MB.');
  await button(page, 'Clean up').click();
  await expect(settings).toContainText('1 transfer takes 2 MB');
  expect(await inboxOf(codex)).toMatchObject([{ roots: ['unread.bin'] }]);
});

test('a refusal keeps its details in Korean, and a complaint goes when the person moves on', async ({
  sides: { codex },
  launch,
}) => {
  await must(codex, 'config', 'language', 'ko');
  const page = await (await launch(codex)).page();
  await expect(button(page, '메뉴')).toBeVisible();
  const huge = codex.write('큰 파일', '');
  truncateSync(huge, 80e9);
  await drop(page, [huge]);
  await expect(bar(page, '큰 파일')).toContainText('파일이 모두 80 GB인데 한도는 69 GB입니다.');

  await openSettings(page);
  await page.getByLabel('이 기기의 이름').fill('hermes');
  await button(page, '이름 바꾸기').click();
  await expect(page.getByText('이미 쓰고 있는 이름입니다.')).toBeVisible();
  await button(page, '폴더').click();
  await expect(page.getByText('이미 쓰고 있는 이름입니다.')).toBeHidden();
});

test('a notification is withdrawn once its transfer has been read', async ({
  sides: { codex, hermes },
  launch,
  desktop,
}) => {
  needs('tray');
  await launch(codex, { args: ['--hidden'] });
  const { transferId } = await hermes.json('send', '--note', 'Look');
  await expect.poll(desktop.notificationsShowing).toBe(1);
  await must(codex, 'read', transferId);
  await expect.poll(desktop.notificationsShowing).toBe(0);
});

test('on a real tailnet the header follows a peer that leaves and comes back', async ({ tailnet, keep, launch }) => {
  const desk = await tailnet.addNode('desk');
  const server = await tailnet.addNode('server');
  const [here, there] = await Promise.all([keep(startSide('desk', desk)), keep(startSide('server', server))]);
  await pair(here, there);
  const page = await (await launch(here)).page();
  await expect(chip(page, 'server')).toHaveAttribute('title', 'server identity proven');
  await server.stop();
  await expect(chip(page, 'server')).toHaveAccessibleName('server default offline');
  await server.start();
  await expect(chip(page, 'server')).toHaveAccessibleName('server default online');
});

test('a long wait for another process is told of, until that lets go', async ({ sides: { codex }, launch }) => {
  const page = await (await launch(codex)).page();
  await openSettings(page);
  const release = tryLock(path.join(codex.home, 'run/locks/settings.json'));
  const notifications = page.getByRole('switch').first();
  const told = page.getByText('Another Waybill is working on the same thing.');
  await notifications.click();
  await expect(told).toBeVisible().finally(release);
  await expect(notifications).not.toBeChecked();
  await expect(told).toBeHidden();
});
