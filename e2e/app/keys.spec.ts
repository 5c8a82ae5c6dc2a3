import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, type Page } from '@playwright/test';
import project from '../../package.json' with { type: 'json' };
import { answerPicker, choose, viewerOf, watchShell } from '../support/app';
import { startKeeper } from '../support/lifetime';
import { must, openSide } from '../support/waybill';
import { button, inboxOf, needs, test } from './fixtures';

async function fromWindowMenu(page: Page, name: string) {
  await button(page, 'Menu').click();
  await page.getByRole('menuitem', { name }).click();
}

test('keys save, open, mark unread and reply, from inside a file too', async ({ sides: { codex, hermes }, launch }) => {
  await must(hermes, 'send', hermes.write('plan.txt', 'The plan'));
  const app = await launch(codex);
  const page = await app.page();
  const shell = await watchShell(app);
  await choose(page, 'plan.txt');
  await viewerOf(page).getByText('The plan').click();

  await answerPicker(app, [codex.root]);
  await page.keyboard.press('ControlOrMeta+s');
  await expect(() => expect(readFileSync(path.join(codex.root, 'plan.txt'), 'utf8')).toBe('The plan')).toPass();
  await page.keyboard.press('ControlOrMeta+Shift+o');
  await expect.poll(shell).toEqual([['open', expect.stringMatching(/plan\.txt$/)]]);
  await page.keyboard.press('ControlOrMeta+u');
  await expect.poll(() => inboxOf(codex)).toMatchObject([{ state: 'unpacked' }]);
  await page.keyboard.press('ControlOrMeta+r');
  await expect(page.locator('textarea')).toBeFocused();

  await page.keyboard.press('ControlOrMeta+/');
  await expect(page.getByRole('dialog', { name: 'Keyboard shortcuts' })).toContainText(/Mark unread(Ctrl|⌘)U/);
});

test('at 200% a file is still in view, the drop target is not zoomed, and the zoom is remembered', async ({
  sides: { codex, hermes },
  launch,
}) => {
  needs('tray');
  await must(hermes, 'send', hermes.write('plan.txt', 'The plan'));
  const app = await launch(codex);
  const page = await app.page();
  await choose(page, 'plan.txt');
  const widthOf = (each: Page) => each.evaluate(() => innerWidth);
  const usual = await widthOf(page);
  for (let press = 0; press < 6; press++) await page.keyboard.press('ControlOrMeta+=');
  await expect.poll(() => widthOf(page)).toBe(usual / 2);
  await expect(viewerOf(page).getByText('The plan')).toBeInViewport({ ratio: 1 });
  await expect(page.locator('.frame')).toBeInViewport({ ratio: 0.99 });
  expect((await page.locator('.frame').boundingBox())?.height).toBeGreaterThan(120);
  expect(await widthOf(await app.page('drop-target'))).toBe(88);

  await page.keyboard.press('ControlOrMeta+w').catch(() => undefined);
  await expect.poll(() => page.isClosed()).toBe(true);
  await app.launchAgain();
  const reopened = await app.page();
  await expect.poll(() => widthOf(reopened)).toBe(usual / 2);
  await fromWindowMenu(reopened, 'Actual size');
  await expect.poll(() => widthOf(reopened)).toBe(usual);
});

test('the window’s menu has About and Quit, from the first run on', async ({ keep, launch }) => {
  const app = await launch(await keep(openSide('fresh')));
  const page = await app.page();
  await fromWindowMenu(page, 'About Waybill');
  await expect(page.getByRole('dialog')).toContainText(`Version ${project.version}`);
  await page.keyboard.press('Escape');
  await Promise.all([app.electron.waitForEvent('close'), fromWindowMenu(page, 'Quit Waybill').catch(() => undefined)]);
});

/** In a window of the X server, since without a keyboard or a pointer any Electron app crashes as it ends. */
const WESTON = `
  cd "$XDG_RUNTIME_DIR" || exit
  weston --backend=x11-backend.so --use-pixman --width=1440 --height=960 --socket=wayland-test --no-config >weston.log 2>&1 &
  while [ ! -S wayland-test ]; do kill -0 $! || exit; sleep 0.1; done
  echo wayland-test
  cat
  trap '' TERM
  kill 0
  wait`;

test('under Wayland the drop target stays off, Settings say why, and Quit ends cleanly', async ({
  sides: { codex },
  desktop,
  keep,
  launch,
}) => {
  needs('wayland');
  const weston = await keep(startKeeper(['sh', '-c', WESTON], { PATH: process.env.PATH, ...desktop.env }));
  const app = await launch(codex, { env: { XDG_SESSION_TYPE: 'wayland', WAYLAND_DISPLAY: weston.line, DISPLAY: '' } });
  const page = await app.page();
  await fromWindowMenu(page, 'Settings');
  await expect(page.getByText('There is no drop target under Wayland')).toBeVisible();
  await expect(page.getByRole('switch', { name: 'Show the drop target' })).toBeHidden();
  expect(app.electron.windows()).toHaveLength(1);
  const ended = once(app.electron.process(), 'exit');
  await app.close();
  expect(await ended).toEqual([0, null]);
});
