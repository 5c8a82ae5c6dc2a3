import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect } from '@playwright/test';
import { tryLock } from '../../src/core/system/lock';
import { answerPicker, cardOf, choose, drop, openSettings, paneOf, transferOf, viewerOf } from '../support/app';
import { answerDialogs } from '../support/reading';
import { sendDamaged } from '../support/scene';
import { must, openSide, startSide } from '../support/waybill';
import { button, needs, step, test } from './fixtures';

test('the trial makes a real round trip without Tailscale, and leaving it removes every trace @main', async ({
  keep,
  launch,
}) => {
  const side = await keep(openSide('fresh'));
  const page = await (await launch(side)).page();
  await expect(page.getByText('Tailscale is not running')).toBeVisible();
  await page.getByRole('textbox').fill('My Laptop');
  await expect(page.getByText('The name will be my-laptop.')).toBeVisible();
  await button(page, 'Try it on this computer').click();
  await expect(await choose(page, 'hello.txt')).toContainText('From echo · proven');
  await expect(await choose(page, 'damaged.png')).toContainText('damaged.png is not the file that was packed.');

  await drop(page, [side.write('mine.txt', 'there and back')]);
  await cardOf(page, /mine\.txt2/).click();
  await expect(step(transferOf(page, 'You'), 'Read there')).toHaveAccessibleName('Done');
  await paneOf(page).getByRole('group', { name: /^echo/ }).getByRole('button', { name: 'mine.txt' }).click();
  await expect(viewerOf(page)).toContainText('there and back');

  await openSettings(page);
  await expect(page.getByRole('dialog').getByRole('button')).toHaveText(['', 'General', 'Rename']);
  await page.keyboard.press('Escape');
  await button(page, 'Leave and erase').click();
  await expect(page.getByText('Welcome to Waybill')).toBeVisible();
  const left = readdirSync(side.root, { recursive: true, encoding: 'utf8' });
  expect(left.filter((file) => /trial|echo|settings\.json|key\.pem|envelope/.test(file))).toEqual([]);
});

test('starting the trial lets what was just asked for finish', async ({ sides: { codex }, launch }) => {
  const page = await (await launch(codex)).page();
  await expect(button(page, 'Menu')).toBeVisible();
  const release = tryLock(path.join(codex.home, 'run/locks/settings.json'));
  const asked = page.evaluate(`window.waybill.request('configure', { notifications: false })`);
  await page.evaluate(`void window.waybill.request('startTrial')`);
  await page.waitForTimeout(500).finally(release);
  await expect(page.getByText('This is a trial.')).toBeVisible();
  expect(await asked).not.toHaveProperty('problem');
});

test('an agent on this computer is paired through a folder, and a wrong name is fixed with one click', async ({
  keep,
  launch,
}) => {
  const [codex, hermes] = await Promise.all([keep(startSide('codex')), keep(startSide('hermes'))]);
  const app = await launch(codex);
  const page = await app.page();
  await page.getByRole('radio', { name: 'An agent on this computer' }).check();
  await page.getByLabel('What is that side called?').fill('hermes');
  await answerPicker(app, [hermes.downloads]);
  await button(page, 'Pair').click();
  await expect(page.getByText('Waiting for hermes to answer.')).toBeVisible();

  await must(hermes, 'peer', 'add', 'claude', '--node', 'codex', '--folder', codex.downloads);
  await hermes.watch();
  await button(page, 'Rename this side to claude').click();
  await expect(page.getByText('Paired with hermes.')).toBeVisible();
  await page.getByRole('switch', { name: 'Start at login' }).click();
  await expect.poll(() => existsSync(path.join(codex.root, '.config/autostart'))).toBe(true);
});

test('a pairing request can be ignored', async ({ sides: { codex }, keep, launch }) => {
  const stranger = await keep(startSide('stranger'));
  const page = await (await launch(codex)).page();
  await must(stranger, 'peer', 'add', 'codex', '--folder', codex.downloads);
  await button(page, 'Ignore').click();
  await expect(page.getByText('asks to pair')).toBeHidden();
  expect(await codex.json<'peers'>('peer', 'list')).toMatchObject({ peers: [{ name: 'hermes' }], requests: [] });
});

test('settings are saved as they are changed', async ({ sides: { codex }, launch }) => {
  needs('tray');
  const app = await launch(codex);
  const page = await app.page();
  const dropTarget = await app.page('drop-target');
  const saved = () => JSON.parse(readFileSync(path.join(codex.home, 'settings.json'), 'utf8')) as unknown;
  const settings = page.getByRole('dialog');
  await openSettings(page);

  const autostart = path.join(codex.root, '.config/autostart');
  for (const wanted of [true, false]) {
    await page.getByRole('switch', { name: 'Start at login' }).click();
    await expect.poll(() => existsSync(autostart) && readdirSync(autostart).length > 0).toBe(wanted);
  }
  await page.getByRole('switch', { name: 'Show the drop target' }).click();
  await expect.poll(() => dropTarget.isClosed()).toBe(true);

  await button(settings, 'Folders').click();
  await answerPicker(app, [codex.root]);
  await button(settings, 'Add a folder…').click();
  await expect.poll(saved).toMatchObject({ watch: [codex.downloads, codex.root] });
  await button(settings.getByRole('listitem').nth(1), 'Remove').click();
  await expect.poll(saved).toMatchObject({ watch: [codex.downloads] });

  await button(settings, 'Peers').click();
  await button(settings, 'Edit').click();
  await page.getByLabel('Also called').fill('서버, box');
  await button(settings, 'Save').click();
  await answerDialogs(app, 1);
  await page.getByRole('switch', { name: 'Let Codex answer its reviews' }).click();
  await expect.poll(saved).toMatchObject({ peers: [{ autoReview: true }] });
  await page.getByLabel('When a transfer arrives').selectOption('command');
  await page.getByLabel('The program').fill('hermes\n-q\nread it all');
  for (const [response, onArrival] of [
    [0, undefined],
    [1, ['hermes', '-q', 'read it all']],
  ] as const) {
    await answerDialogs(app, response);
    await button(settings, 'Save rule').click();
    await expect(settings.locator('[aria-busy=true]')).toHaveCount(0);
    const [peer] = (await codex.json<'peers'>('peer', 'list')).peers;
    expect(peer).toMatchObject({ aliases: ['서버', 'box'], autoReview: true });
    expect(peer?.onArrival).toEqual(onArrival && { action: 'command', command: onArrival, reply: false });
  }

  await button(settings, 'Agents').click();
  const agent = settings.getByRole('group', { name: 'Claude Code' });
  await expect(agent).toContainText('Not found here.');
  await expect(button(agent, 'Connect')).toBeHidden();
  codex.write('.claude/history.jsonl', '');
  await button(agent, 'Connect').click();
  await expect(agent).toContainText('Connected');
  expect(readFileSync(path.join(codex.root, '.claude.json'), 'utf8')).toContain('waybill.cjs');
  await button(agent, 'Remove').click();
  await expect(button(agent, 'Connect')).toBeVisible();

  await button(settings, 'General').click();
  await page.getByLabel('Language').selectOption('ko');
  await expect(page.getByRole('heading', { name: '설정' })).toBeVisible();
  expect(saved()).toMatchObject({ language: 'ko', dropTarget: false });
});

test('an accepted request goes and its side is paired, however that spells its node', async ({
  sides: { codex },
  keep,
  launch,
}) => {
  const laptop = await keep(startSide('laptop'));
  const file = path.join(laptop.home, 'settings.json');
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), node: 'MacBook.local' }));
  const page = await (await launch(codex)).page();
  await must(laptop, 'peer', 'add', 'codex', '--node', 'codex', '--folder', codex.downloads);
  await expect(page.getByText('laptop on MacBook.local asks to pair.')).toBeVisible();

  // It goes even while the engine is kept from finishing.
  const release = tryLock(path.join(codex.home, 'run/locks/settings.json'));
  await button(page, 'Accept').click();
  await expect(button(page, 'Ignore')).toBeHidden().finally(release);
  await laptop.watch();
  await expect
    .poll(() => codex.json<'peers'>('peer', 'list'))
    .toMatchObject({ peers: [{}, { name: 'laptop', pairing: 'done' }], requests: [] });
  await expect(button(page, 'Ignore')).toBeHidden();
});

test('a damaged envelope is said to be signed, or unchecked, but never unsigned', async ({
  sides: { codex, hermes },
  launch,
}) => {
  const signed = await sendDamaged(hermes, codex, 'report.pdf');
  const { envelope, transferId } = await hermes.json<'pack'>('pack', hermes.write('b.txt', 'b'), '--out', hermes.root);
  const bytes = readFileSync(envelope);
  bytes.writeUInt8(bytes.readUInt8(0) ^ 1, 0);
  writeFileSync(path.join(codex.downloads, path.basename(envelope)), bytes);
  const page = await (await launch(codex)).page();
  await expect(await choose(page, 'report.pdf')).toContainText('Its manifest is signed with the paired key');
  await expect(await choose(page, transferId.slice(-8))).toContainText('refused before any signature was checked');
  expect((await codex.run(['show', signed])).stdout).not.toContain('no pinned key');
});
