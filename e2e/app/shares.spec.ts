import path from 'node:path';
import { expect, type Page } from '@playwright/test';
import { answerPicker, viewerOf } from '../support/app';
import { answerDialogs } from '../support/reading';
import { must, type Side } from '../support/waybill';
import { button, needs, test } from './fixtures';

const hermesIn = async (codex: Side) => (await codex.json<'peers'>('peer', 'list')).peers[0];

async function editHermes(page: Page) {
  await expect(page.getByText('No transfers yet')).toBeVisible();
  await page.keyboard.press('ControlOrMeta+,');
  await button(page, 'Peers').click();
  await button(page, 'Edit').click();
}

test('Get files browses a peer’s shares and fetches a file, and browsing is no news', async ({
  sides: { codex, hermes },
  launch,
  desktop,
}) => {
  needs('tray');
  hermes.write('logs/.env', 'TOKEN=1');
  const logs = path.join(hermes.write('logs/nightly/빌드.log', 'All green'), '../..');
  await hermes.watch();
  const page = await (await launch(codex)).page();
  await button(page, 'Get files…').click();
  const sheet = page.getByRole('dialog', { name: 'Get files' });
  await expect(sheet).toContainText('hermes shares nothing with this side.');

  await must(hermes, 'peer', 'share', 'codex', logs);
  await button(sheet, 'Try again').click();
  await button(sheet, 'logs').click();
  await expect(sheet).toContainText('1 item here is not shared');
  await expect(sheet.getByRole('listitem')).toHaveText([/nightly/]);
  await button(sheet, 'nightly').click();
  await expect(sheet.getByRole('navigation').getByText('nightly')).toBeFocused();
  await expect(sheet.getByRole('listitem')).toContainText('9 B');
  expect(await desktop.notifications()).toEqual([]);

  await button(sheet, 'Get 빌드.log').click();
  await button(sheet, 'Show 빌드.log').click();
  await button(page, '빌드.log 9 B').click();
  await expect(viewerOf(page)).toHaveText('All green');
});

test('a folder is shared only once the system’s dialog has confirmed it', async ({ sides: { codex }, launch }) => {
  const folder = path.dirname(codex.write('reports/a.txt', 'a'));
  const app = await launch(codex);
  const page = await app.page();
  await editHermes(page);
  await answerPicker(app, [folder]);
  const declined = await answerDialogs(app, 0);
  await button(page, 'Share a folder…').click();
  await expect.poll(() => declined.jsonValue()).toEqual([expect.stringContaining(`from this folder?\n${folder}`)]);
  expect((await hermesIn(codex))?.shares).toBeUndefined();
  expect(
    await page.evaluate((dir) => window.waybill.request('sharesWith', { name: 'hermes', dir } as never), folder),
  ).toMatchObject({ problem: { code: 'bad-input' } });

  await answerDialogs(app, 1);
  await button(page, 'Share a folder…').click();
  await expect(page.getByRole('region', { name: 'Shared folders' })).toContainText(folder);
  await button(page, 'Stop sharing reports').click();
  await expect(page.getByRole('region', { name: 'Shared folders' })).not.toContainText(folder);
  expect((await hermesIn(codex))?.shares).toBeUndefined();
});

test('a task folder is picked and confirmed, and saving the rule again keeps all of it', async ({
  sides: { codex },
  launch,
}) => {
  const work = path.dirname(codex.write('work/.keep', ''));
  await must(codex, 'peer', 'on-arrival', 'hermes', '--timeout', '90', '--', process.execPath);
  const app = await launch(codex);
  const page = await app.page();
  await editHermes(page);
  const asked = await answerDialogs(app, 1);
  const named = { name: 'hermes', rule: { action: 'codex', work } } as const;
  expect(await page.evaluate((input) => window.waybill.request('setArrivalRule', input), named)).toMatchObject({
    problem: { code: 'not-allowed' },
  });

  await answerPicker(app, [work]);
  await page.getByRole('switch', { name: 'Take tasks' }).click();
  await expect(page.getByRole('dialog')).toContainText('This has no sandbox');
  await button(page, 'Save rule').click();
  await expect(page.getByText('Saved.')).toBeVisible();
  expect(await asked.jsonValue()).toEqual([expect.stringMatching(/^Let hermes give tasks.*work, .*no sandbox/s)]);
  expect((await hermesIn(codex))?.onArrival).toMatchObject({ work, timeoutSeconds: 90, command: [process.execPath] });

  const declined = await answerDialogs(app, 0);
  await page.getByLabel('When a transfer arrives').selectOption('Hand it to Codex');
  await page.getByRole('switch', { name: 'Let tasks use the network' }).check();
  await button(page, 'Save rule').click();
  await expect.poll(() => declined.jsonValue()).toEqual([expect.stringContaining('with the network open')]);
  expect((await hermesIn(codex))?.onArrival?.action).toBe('command');
});
