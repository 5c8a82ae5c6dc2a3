import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, type Page } from '@playwright/test';
import { answerPicker, cardOf, cardsOf, choose, drop, openSettings, transferOf, viewerOf } from '../support/app';
import { PICTURE, RETRIES, scriptedWorker, writeClient } from '../support/scene';
import type { TailnetNode } from '../support/tailnet';
import { must, openSide, pair, type Side, startSide, treeOf } from '../support/waybill';
import { button, needs, step, test as base } from './fixtures';

const test = base.extend<{ net: Record<'desk' | 'server', TailnetNode> & Record<'codex' | 'hermes', Side> }>({
  async net({ tailnet, keep }, use) {
    const desk = await tailnet.addNode('desk');
    const server = await tailnet.addNode('server');
    const [codex, hermes] = await Promise.all([keep(startSide('codex', desk)), keep(startSide('hermes', server))]);
    await pair(codex, hermes);
    await use({ desk, server, codex, hermes });
  },
});

/** Takes two apps through first run. `whileChoosing` runs when the first shows its list of machines. */
async function nameAndPair(here: Page, there: Page, whileChoosing?: () => Promise<void>) {
  for (const [page, name] of [
    [here, 'Codex'],
    [there, 'hermes'],
  ] as const) {
    await page.getByLabel('What should this side be called?').fill(name);
    await button(page, 'Continue').click();
  }
  await whileChoosing?.();
  await here.getByRole('radio', { name: 'server' }).check();
  await here.getByLabel('What is that side called?').fill('hermes');
  await button(here, 'Pair').click();
  await expect(there.getByText('codex on desk asks to pair.')).toBeVisible();
  await button(there, 'Accept').click();
  await expect(here.getByText('Paired with hermes.')).toBeVisible();
  await expect(there.getByText('Paired with codex.')).toBeVisible();
  for (const page of [here, there]) await button(page, 'Open inbox').click();
}

test('first run pairs two apps with no terminal, and files cross both ways', async ({
  tailnet,
  keep,
  launch,
  desktop,
}) => {
  needs('tray');
  const desk = await tailnet.addNode('desk');
  const server = await tailnet.addNode('server');
  await tailnet.addNode('runner', { tagged: true });
  const [codex, hermes] = await Promise.all([keep(openSide('codex', desk)), keep(openSide('hermes', server))]);
  const here = await (await launch(codex)).page();
  const there = await (await launch(hermes)).page();

  await expect(here.getByText('This machine is desk.')).toBeVisible();
  await nameAndPair(here, there, () =>
    expect(here.getByRole('radio', { name: /runner.*connects directly/ })).toBeEnabled(),
  );

  const pictures = [1, 2, 3, 4].map((n) => codex.write(`그림 ${n}.png`, Buffer.concat([PICTURE, randomBytes(n)])));
  await drop(here, [path.resolve('src'), ...pictures]);
  const arrived = await choose(there, 'and 4 more');
  await expect(arrived).toContainText('From codex · proven');
  await expect(step(cardOf(here, 'and 4 more'), 'Verified there')).toHaveAccessibleName('Done');
  // If it comes soon after the pairing request, the two are one notification.
  await expect.poll(async () => (await desktop.notifications()).at(-1)?.body).toMatch(/and 4 more|1 arrived/);
  const payload = (await hermes.json<'list'>('list')).transfers[0]?.payloadDir ?? '';
  expect(treeOf(path.join(payload, 'src'))).toEqual(treeOf('src'));
  for (const picture of pictures)
    expect(readFileSync(path.join(payload, path.basename(picture)))).toEqual(readFileSync(picture));

  await drop(there, [hermes.write('memo.txt', '잘 받았습니다')]);
  await expect.poll(desktop.notifications).toContainEqual({ title: 'Verified transfer from hermes', body: 'memo.txt' });
  await expect(step(cardOf(there, 'memo.txt'), 'Read there')).toHaveAccessibleName('Not reached');
  await choose(here, 'memo.txt');
  await expect(viewerOf(here)).toContainText('잘 받았습니다');
  await expect(step(cardOf(there, 'memo.txt'), 'Read there')).toHaveAccessibleName('Done');
});

test('a task goes out, comes back, conflicts, is settled and is followed up, with no terminal', async ({
  tailnet,
  keep,
  launch,
}) => {
  test.slow();
  const desk = await tailnet.addNode('desk');
  const server = await tailnet.addNode('server');
  const [codex, hermes] = await Promise.all([keep(openSide('codex', desk)), keep(openSide('hermes', server))]);
  const ours = await launch(codex);
  const theirs = await launch(hermes);
  const here = await ours.page();
  const there = await theirs.page();
  await nameAndPair(here, there);

  const worker = scriptedWorker(hermes);
  await answerPicker(theirs, [path.dirname(hermes.write('work/.keep', ''))]);
  await theirs.electron.evaluate(({ dialog }) => {
    dialog.showMessageBox = () => Promise.resolve({ response: 1, checkboxChecked: false });
  });
  await openSettings(there);
  for (const name of ['Peers', 'Edit']) await button(there.getByRole('dialog'), name).click();
  await there.getByLabel('When a transfer arrives').selectOption('command');
  await there.getByLabel('The program, then').fill(worker.command.join('\n'));
  await there.getByRole('switch', { name: 'Take tasks' }).click();
  await expect(there.getByText('Task folder')).toBeVisible();
  await button(there, 'Save rule').click();
  await expect(there.getByText('Saved.')).toBeVisible();
  await there.keyboard.press('Escape');

  const client = writeClient(codex);
  await answerPicker(ours, [client]);
  await button(here, 'Other ways to send').click();
  await here.getByRole('menuitem', { name: 'Send a folder…' }).click();
  await here.getByRole('textbox', { name: 'Note' }).fill('Add **retries** to the client');
  await button(here, 'Send').click();
  await expect(cardOf(here, 'client/')).toContainText(/Working for \d+\ss/);
  const pane = await choose(here, 'client/');
  await expect(pane.getByRole('timer')).toContainText('hermes has been working on this for');
  await expect(await choose(there, 'client/')).toContainText('Your rule has been working on this for');

  codex.write('client/README.md', '# My client\n');
  worker.finish('Retries added, tests pass.', RETRIES);
  await expect(transferOf(here, 'Retries added')).toContainText(/worked for.*README\.mdconflicts with your edit/);
  await expect(cardsOf(here)).toHaveText([/^Add retries to the client2/]);
  await button(pane, 'Settle 1 conflict…').click();
  await button(pane, 'Keep both, mine first').click();
  await pane.getByRole('button', { name: /^Apply to .*client$/ }).click();
  await expect(transferOf(here, 'Retries added')).toContainText('README.mdconflict: kept some of each');
  const settled = '# My client\n# Client, with retries\n';
  expect(readFileSync(path.join(client, 'README.md'), 'utf8')).toBe(settled);

  await expect(pane.getByRole('checkbox', { name: 'Send my change to client/' })).toBeChecked();
  await pane.getByRole('textbox').fill('Good. Add some jitter too.');
  await button(pane, 'Send').click();
  await expect(pane.getByRole('timer')).toContainText('has been working');
  worker.finish('Jitter added.', { 'src/jitter.ts': 'export const jitter = 0.2;\n' }, 'README.md');
  await transferOf(here, 'Jitter added')
    .getByRole('button', { name: /^Apply to/ })
    .click();
  await expect(transferOf(here, 'Jitter added')).toContainText('src/jitter.tsadded');
  expect(worker.whatItSaw()).toBe(settled);
  expect(Object.keys(treeOf(client)).sort()).toEqual([
    'LICENSE',
    'README.md',
    'src/jitter.ts',
    'src/request.ts',
    'src/retry.ts',
  ]);

  await pane.getByRole('textbox').fill('And rewrite it all');
  await button(pane, 'Send').click();
  await expect(pane.getByRole('timer')).toContainText('has been working');
  await button(pane, 'Stop').click();
  await expect(transferOf(here, 'And rewrite it all')).toContainText('Stopped');
  await expect(cardsOf(there)).toHaveText([/^Add retries to the client6/]);
});

test('an envelope that Tailscale moved to Downloads is collected, and a foreign file stays in Taildrop', async ({
  net,
  launch,
}) => {
  const { codex, hermes, desk, server } = net;
  await must(hermes, 'send', hermes.write('memo.txt', 'by way of Downloads'));
  await desk.cli('file', 'get', codex.downloads);
  await server.cli('file', 'cp', hermes.write('holiday.jpg', 'not ours'), 'desk:');

  const page = await (await launch(codex)).page();
  await choose(page, 'memo.txt');
  await expect(viewerOf(page)).toContainText('by way of Downloads');
  await expect.poll(() => readdirSync(codex.downloads)).toEqual([]);
  await desk.cli('file', 'get', codex.downloads);
  expect(readdirSync(codex.downloads)).toEqual(['holiday.jpg']);
});

test('a send to a sleeping peer is queued, can be cancelled, and goes out when the peer is back', async ({
  net,
  launch,
}) => {
  const { codex, hermes, server } = net;
  await server.stop();
  const page = await (await launch(codex)).page();
  await expect(page.getByRole('banner')).toContainText('offline');
  for (const name of ['wanted.txt', 'regretted.txt']) await drop(page, [codex.write(name, name)]);
  const wanted = cardOf(page, 'wanted.txt');
  const regretted = cardOf(page, 'regretted.txt');
  await expect(await choose(page, 'wanted.txt')).toContainText('server is offline.');
  await button(page, 'Try now').click();
  await expect(step(wanted, 'Queued')).toHaveAccessibleName('Under way');
  await button(await choose(page, 'regretted.txt'), 'Cancel').click();
  await expect(regretted).toContainText('no bytes were sent');

  await server.start();
  await expect(await choose(page, 'wanted.txt')).toContainText('not acknowledged yet');
  await expect(page.getByRole('banner')).not.toContainText('offline');
  await hermes.watch();
  await expect(step(wanted, 'Verified there')).toHaveAccessibleName('Done');
  expect((await hermes.json<'list'>('list')).total).toBe(1);
  await button(await choose(page, 'regretted.txt'), 'Retry').click();
  await expect(step(regretted, 'Verified there')).toHaveAccessibleName('Done');
});

test('a slow upload shows its progress and time left, and cancelling it admits that it may arrive', async ({
  net,
  tailnet,
  launch,
}) => {
  const page = await (await launch(net.codex)).page();
  await tailnet.throttle('8mbit');
  await drop(page, [net.codex.write('weights.bin', randomBytes(200e6))]);
  await expect(step(cardOf(page, 'weights.bin'), 'Handing off')).toHaveAccessibleName('Under way');
  await page.getByRole('option', { name: 'weights.bin' }).click();
  const card = page.getByRole('article');
  await expect(card).toContainText(/Handing off.* of 200 MB · about \d+ (s|min)/);
  await expect(card.getByRole('progressbar')).toBeVisible();
  await button(card, 'Cancel').click();
  await expect(card).toContainText('It may arrive all the same.');
  await expect(card.getByRole('progressbar')).toBeHidden();
});

test('a stopped Tailscale shows with its fix, and clears by itself', async ({ net, launch }) => {
  const page = await (await launch(net.codex)).page();
  await net.desk.stop();
  await expect(page.getByText('Tailscale is not running')).toBeVisible();
  await net.desk.start();
  await expect(page.getByText('Tailscale is not running')).toBeHidden();
});
