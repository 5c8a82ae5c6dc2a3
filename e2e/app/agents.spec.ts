import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { expect } from '@playwright/test';
import { cardOf, choose, openSettings } from '../support/app';
import { startCodex } from '../support/codex';
import { askToRun, hang, say } from '../support/model';

import { must } from '../support/waybill';
import { button, fromMenu, needs, test } from './fixtures';

test('a transfer handed to the real Codex streams into the pane, with one approval accepted and one declined', async ({
  sides,
  keep,
  launch,
}) => {
  needs('namespace');
  const { codex: side, hermes } = sides;
  const codex = await keep(startCodex());
  await must(side, 'config', 'codexCommand', codex.command);
  const { transferId } = await hermes.json('send', hermes.write('plan.md', '# Plan'));
  const page = await (await launch(side)).page();
  const card = await choose(page, 'plan.md');

  const allowed = path.join(side.root, 'allowed');
  const refused = path.join(side.root, 'refused');
  let finish: (rest: string) => void = () => undefined;
  const rest = new Promise<string>((resolve) => (finish = resolve));
  codex.script(
    askToRun(`touch ${allowed}`, 'To leave a mark'),
    askToRun(`touch ${refused}`, 'And another'),
    say('The plan is ', rest),
  );
  await button(card, 'Hand to Codex').click();
  await card.getByRole('textbox').fill('Is it sound?');
  await page.keyboard.press('Enter');

  await expect(card).toContainText('Codex says: “To leave a mark”');
  expect(existsSync(allowed)).toBe(false);
  await page.reload();
  await choose(page, 'plan.md');
  await button(card, 'Approve').click();
  await expect(card).toContainText('Codex says: “And another”');
  await button(card, 'Decline').click();
  await expect(card.getByRole('log')).toContainText('The plan is');
  finish('<b>**sound**</b>.');
  const answer = card.getByRole('log').frameLocator('iframe').locator('body');
  await expect(answer).toHaveText('The plan is <b>sound</b>.');
  await expect(answer.locator('strong')).toHaveText('sound');
  expect([existsSync(allowed), existsSync(refused)]).toEqual([true, false]);

  await button(card, 'Send answer to hermes').click();
  expect(await hermes.json('wait', transferId, '--for', 'reply')).toMatchObject({
    note: 'The plan is <b>**sound**</b>.',
  });

  codex.script(hang);
  await button(card, 'Conversation with Codex').click();
  await card.getByLabel('Ask a follow-up').fill('And the rollback?');
  await button(card, 'Ask').click();
  await expect.poll(() => codex.requests.at(-1)?.raw).toMatch(/Is it sound\?.*And the rollback\?/s);
  await button(card, 'Stop').click();
  await expect(card.getByLabel('Ask a follow-up')).toBeVisible();
});

test('with the window closed, Codex’s approvals and its answer are announced', async ({
  sides,
  keep,
  launch,
  desktop,
}) => {
  needs('namespace');
  const { codex: side, hermes } = sides;
  const codex = await keep(startCodex());
  await must(side, 'config', 'codexCommand', codex.command);
  await must(hermes, 'send', hermes.write('plan.md', '# Plan'));
  await must(side, 'receive');
  let finish: (rest: string) => void = () => undefined;
  codex.script(
    askToRun('touch mark', 'To leave a mark'),
    askToRun('touch other', 'And another'),
    say('It is ', new Promise((resolve) => (finish = resolve))),
  );
  const app = await launch(side);
  const closeWindow = async () =>
    (await app.electron.browserWindow(await app.page())).evaluate((window: Electron.BrowserWindow) => window.close());
  const titles = async () => (await desktop.notifications()).map(({ title }) => title);
  const card = await choose(await app.page(), 'plan.md');
  await button(card, 'Hand to Codex').click();
  await button(card, 'Start').click();
  await closeWindow();

  const asking = 'Codex is waiting for your approval';
  await expect.poll(titles).toEqual([asking]);
  await app.launchAgain();
  let page = await app.page();
  await button(page.locator('.callout', { hasText: asking }), 'Show').click();
  await button(page, 'Decline').click();
  await expect.poll(desktop.notificationsShowing).toBe(0);

  // This one is asked while the window is in use, and announced only once it is closed.
  await expect(page.getByText('And another')).toBeVisible();
  expect(await titles()).toEqual([asking]);
  await closeWindow();
  await desktop.clickNotification();
  await expect(button(await app.page(), 'Approve')).toBeInViewport();

  // Looking at it is no answer, so it is announced again.
  await closeWindow();
  await expect.poll(titles).toEqual([asking, asking, asking]);
  await desktop.clickNotification();
  page = await app.page();
  await button(page, 'Approve').click();
  await expect(page.getByText(asking)).toBeHidden();

  await closeWindow();
  finish('**sound**.');
  await expect.poll(titles).toEqual([asking, asking, asking, 'Codex has finished']);
});

test('Hand to Codex is offered only while Codex is installed', async ({ sides: { codex, hermes }, launch }) => {
  await must(codex, 'config', 'codexCommand', process.execPath);
  await must(hermes, 'send', '--note', 'Have a look');
  const pane = await choose(await (await launch(codex)).page(), 'Have a look');
  await expect(button(pane, 'Hand to Codex')).toBeVisible();
  await must(codex, 'config', 'codexCommand', path.join(codex.root, 'no-codex'));
  await expect(button(pane, 'Hand to Codex')).toBeHidden();
});

test('a rule that failed shows on both sides’ cards, and runs again from the pane', async ({ sides, launch }) => {
  const { codex, hermes } = sides;
  const setRule = (side: typeof codex, peer: string, script: string) =>
    must(side, 'peer', 'on-arrival', peer, '--reply', '--', process.execPath, '-e', script);
  await setRule(codex, 'hermes', 'console.error("No model here"); process.exit(4)');
  await setRule(hermes, 'codex', 'console.error("No model there"); process.exit(4)');
  const { transferId } = await hermes.json('send', '--note', 'Their question');
  await must(codex, 'send', '--note', 'Our question');
  await hermes.watch();
  const page = await (await launch(codex)).page();

  await expect(cardOf(page, 'Our question')).toContainText('No reply is coming');
  await expect(await choose(page, 'Our question')).toContainText('No model there');
  await expect(cardOf(page, 'Their question')).toContainText('Rule failed');
  const pane = await choose(page, 'Their question');
  await expect(pane).toContainText('No model here');

  await setRule(codex, 'hermes', 'console.log("An answer")');
  await button(pane, 'Run the rule again').click();
  await expect.poll(async () => (await hermes.json('show', transferId)).answeredBy).toBeDefined();
  await expect(pane).not.toContainText('No model here');
});

test('Forward to Telegram posts the verified bytes once', async ({ sides: { codex, hermes }, keep, launch }) => {
  const posted: string[] = [];
  const bot = createServer((request, response) => {
    void text(request).then((body) => {
      if (request.url?.endsWith('/sendDocument')) posted.push(body);
      response.end(JSON.stringify({ ok: true, result: { id: 1, username: 'bot', first_name: 'Me', message_id: 1 } }));
    });
  });
  await once(bot.listen(0, '127.0.0.1'), 'listening');
  await keep({ close: () => bot[Symbol.asyncDispose]() });
  const apiRoot = `http://127.0.0.1:${(bot.address() as AddressInfo).port}`;
  await codex.run(['telegram', 'connect', '--api-root', apiRoot, '--chat', '1'], '1:only-for-the-local-server');
  await must(hermes, 'send', hermes.write('plan.md', '# Plan'));
  const page = await (await launch(codex)).page();
  const card = await choose(page, 'plan.md');
  await fromMenu(card, 'Forward to Telegram');
  await expect(card).toContainText('Forwarded to Telegram at');
  await fromMenu(card, 'Forward to Telegram');
  await expect(page.getByText('plan.md was posted before.')).toBeVisible();
  expect(posted).toEqual([expect.stringContaining('\r\n# Plan\r\n')]);

  await openSettings(page);
  await button(page, 'Agents').click();
  await button(page, 'Disconnect').click();
  await expect(page.getByLabel('Bot token')).toBeVisible();
});

test('a prompt for Codex outlasts another tab, and a start that fails', async ({
  sides: { codex, hermes },
  launch,
}) => {
  await must(codex, 'config', 'codexCommand', process.execPath);
  await must(hermes, 'send', hermes.write('plan.md', '# Plan'));
  const pane = await choose(await (await launch(codex)).page(), 'plan.md');
  await button(pane, 'Hand to Codex').click();
  const prompt = pane.getByRole('region', { name: 'Codex' }).getByRole('textbox');
  await prompt.fill('Look for gaps');
  await button(pane, 'Files').click();
  await button(pane, 'Hand to Codex').click();
  await expect(prompt).toHaveValue('Look for gaps');
  await button(pane, 'Start').click();
  await expect(pane.page().locator('.codex-log [data-tone=bad], .bar[data-tone=bad]')).toBeVisible();
  await expect(prompt).toHaveValue('Look for gaps');
});

test('where the system shows no notification, an approval’s toast stays up until it is clicked', async ({
  sides: { codex: side, hermes },
  keep,
  launch,
}) => {
  needs('namespace');
  const codex = await keep(startCodex());
  await must(side, 'config', 'codexCommand', codex.command);
  await must(hermes, 'send', hermes.write('plan.md', '# Plan'));
  await must(side, 'receive');
  codex.script(askToRun('touch mark', 'To leave a mark'), say('Done.'));
  const app = await launch(side);
  await app.electron.evaluate(({ Notification }) => (Notification.isSupported = () => false));
  const page = await app.page();
  await button(await choose(page, 'plan.md'), 'Hand to Codex').click();
  await button(page, 'Start').click();
  await expect(button(page, 'Approve')).toBeVisible();
  await page.close();
  const toastText = async () =>
    (await app.page('toast'))
      .locator('strong')
      .innerText()
      .catch(() => '');
  await expect.poll(toastText).toContain('waiting for your approval');
  await must(hermes, 'send', '-m', 'Other news');
  await expect.poll(toastText).toContain('hermes');
  await expect.poll(toastText).toContain('waiting for your approval');
});
