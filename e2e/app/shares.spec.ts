import { readFileSync, renameSync, rmSync } from 'node:fs';
import path from 'node:path';
import { expect, type Page } from '@playwright/test';
import { answerPicker, cardsOf, openSettings, viewerOf, whilePaused } from '../support/app';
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

test('Get files says when a peer is silent or offline, and shows a long folder page by page', async ({
  sides: { codex, hermes },
  launch,
}) => {
  for (let number = 0; number < 1010; number++) hermes.write(`logs/${number}.log`, '');
  await must(hermes, 'peer', 'share', 'codex', path.join(hermes.root, 'logs'));
  const page = await (await launch(codex)).page();
  await button(page, 'Get files…').click();
  const sheet = page.getByRole('dialog', { name: 'Get files' });
  await expect(sheet).toContainText('hermes has not answered.');
  await hermes.watch();
  await button(sheet, 'Try again').press('Enter');
  await expect(sheet.getByRole('list')).toBeFocused();
  await button(sheet, 'logs').click();
  await sheet.getByText('Show more').press('Enter');
  await expect(sheet.locator('li')).toHaveCount(1010);
  await expect(sheet.locator('li').nth(999)).toBeFocused();

  renameSync(hermes.downloads, `${hermes.downloads}-away`);
  await expect(sheet).toContainText('hermes is offline.');
  await page.keyboard.press('Escape');
  // The answer to the first request came too late.
  await expect(cardsOf(page)).toHaveCount(0);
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

test('whatever lets an agent answer or send credentials takes the system’s dialog', async ({ sides, launch }) => {
  const app = await launch(sides.codex);
  const page = await app.page();
  const saved = () => readFileSync(path.join(sides.codex.home, 'settings.json'), 'utf8');
  const before = saved();
  await editHermes(page);
  const declined = await answerDialogs(app, 0);
  await page.getByRole('switch', { name: 'Let Codex answer its reviews' }).click();
  await page.getByLabel('When a transfer arrives').selectOption('Hand it to Codex');
  await expect(page.getByLabel('Stop a run after')).toContainText(/The usual time \(\d+ minutes\)/);
  await page.getByRole('switch', { name: 'Send the answer back' }).check();
  await button(page, 'Save rule').click();
  await button(page, 'Agents').click();
  const credentials = page.getByRole('switch', { name: 'Let agents send credential files' });
  await credentials.click();
  await expect
    .poll(() => declined.jsonValue())
    .toEqual(
      ['answer reviews', 'answer each transfer', 'credential files'].map(
        (words) => expect.stringContaining(words) as unknown,
      ),
    );
  expect(saved()).toBe(before);
  await answerDialogs(app, 1);
  await credentials.click();
  await expect(credentials).toBeChecked();
});

test('a pinned key is replaced only once the system’s dialog has confirmed it', async ({ sides, launch }) => {
  const { codex, hermes } = sides;
  const pinned = (await hermesIn(codex))?.fingerprint;
  const { node } = (await codex.json<'peers'>('peer', 'list')).self;
  rmSync(hermes.home, { recursive: true });
  await must(hermes, 'init', '--name', 'hermes', '--watch', hermes.downloads);
  const app = await launch(codex);
  const page = await app.page();
  const declined = await answerDialogs(app, 0);
  await editHermes(page);
  await button(page, 'Pair again').click();
  await page.keyboard.press('Escape');
  await must(hermes, 'peer', 'add', 'codex', '--node', node, '--folder', codex.downloads);
  const accept = page.locator('.attention .primary');
  await accept.click();
  await expect.poll(() => declined.jsonValue()).toEqual(Array(2).fill(expect.stringContaining('a new key for hermes')));
  expect((await hermesIn(codex))?.fingerprint).toBe(pinned);

  await answerDialogs(app, 1);
  await accept.click();
  await hermes.watch();
  await expect.poll(async () => (await hermesIn(codex))?.fingerprint).not.toBe(pinned);
});

test('Clean up waits for the count of what it would remove', async ({ sides: { codex, hermes }, launch }) => {
  const { transferId } = await hermes.json('send', '-m', 'Read');
  await must(hermes, 'send', '-m', 'Unread');
  await must(codex, 'receive');
  await must(codex, 'read', transferId);
  const app = await launch(codex);
  const page = await app.page();
  await openSettings(page);
  await button(page, 'Storage').click();
  await page.getByLabel('Clean up what is older than').selectOption('Any age');
  await expect(page.getByText('Cleaning up 1 transfer')).toBeVisible();
  await whilePaused(app, async () => {
    await page.getByRole('switch', { name: 'Unread transfers too' }).check();
    await expect(button(page, 'Clean up')).toBeDisabled();
  });
  await expect(page.getByText('Cleaning up 2 transfers')).toBeVisible();
});
