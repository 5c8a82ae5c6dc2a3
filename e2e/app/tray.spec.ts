import { truncateSync } from 'node:fs';
import { expect } from '@playwright/test';
import { answerPicker, type App, cardOf, drop, paneOf } from '../support/app';
import { must } from '../support/waybill';
import { button, step, test } from './fixtures';

/** The system draws the tray's menu out of reach, so this keeps each one that the tray is given from now on. */
async function watchMenu({ electron }: App) {
  const given = await electron.evaluateHandle(({ Tray }) => {
    const latest: { items: Electron.MenuItem[] } = { items: [] };
    Tray.prototype.setContextMenu = (menu) => (latest.items = menu?.items ?? []);
    return latest;
  });
  const labels = () => given.evaluate(({ items }) => items.flatMap(({ visible, label }) => (visible && label) || []));
  const click = async (label: string) => {
    await expect.poll(labels).toContain(label);
    await given.evaluate(({ items }, wanted) => void items.find((item) => item.label === wanted)?.click(), label);
  };
  return { labels, click };
}

test('each item of the tray’s menu does what it says', async ({ sides: { codex, hermes }, launch }) => {
  const app = await launch(codex);
  const page = await app.page();
  const menu = await watchMenu(app);
  await must(hermes, 'send', hermes.write('plan.md', 'plan'));
  await menu.click('↓ plan.md · New');
  await expect(paneOf(page, 'plan.md')).toBeVisible();
  expect((await menu.labels())[0]).toMatch(/^hermes .* identity proven$/);

  await menu.click('Settings');
  await expect(page.getByRole('dialog', { name: 'Settings' })).toBeVisible();
  await menu.click('Open inbox');
  await expect(page.getByRole('dialog')).toBeHidden();
  await answerPicker(app, [codex.write('memo.md', 'memo')]);
  await menu.click('Send files…');
  await button(page, 'Send').click();
  await expect.poll(menu.labels).toContain('↑ memo.md · Handed off');
  await Promise.all([app.electron.waitForEvent('close'), menu.click('Quit Waybill').catch(() => undefined)]);
});

test('Quit asks first while a drop is still being packed', async ({ sides: { codex }, launch }) => {
  const app = await launch(codex);
  const page = await app.page();
  await expect(page.getByText('No transfers yet')).toBeVisible();
  const menu = await watchMenu(app);
  const asked = await app.electron.evaluateHandle(({ dialog }) => {
    const questions: unknown[] = [];
    dialog.showMessageBox = (question: unknown) => {
      questions.push(question);
      return Promise.resolve({ response: 0, checkboxChecked: false });
    };
    return questions;
  });
  const huge = codex.write('huge.img', '');
  truncateSync(huge, 8e9);
  await drop(page, [huge]);
  await expect(step(cardOf(page, 'huge.img'), 'Packing')).toHaveAccessibleName('Under way');
  await menu.click('Quit Waybill');
  expect(await asked.jsonValue()).toMatchObject([{ message: expect.stringContaining('it will not be sent') }]);
  await button(cardOf(page, 'huge.img'), 'Cancel').click();
  await expect(page.getByText('No transfers yet')).toBeVisible();
});

test('the app quits even if a window opens while the others are closing', async ({ sides: { codex }, launch }) => {
  const app = await launch(codex);
  await app.page();
  const closed = app.electron.waitForEvent('close');
  await app.electron.evaluate(({ app, BrowserWindow }) => {
    // As the drop target does when the peers become known, or a toast when something arrives.
    BrowserWindow.getAllWindows()[0]?.once('close', () => new BrowserWindow());
    setImmediate(() => app.quit());
  });
  await closed;
});
