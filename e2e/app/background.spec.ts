import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect } from '@playwright/test';
import { cardOf, cardsOf, choose, drop, paneOf, workerPid } from '../support/app';
import { sendDamaged } from '../support/scene';
import { must } from '../support/waybill';
import { button, needs, step, test } from './fixtures';

test('with the window closed an arrival notifies, and a click opens its card @main', async ({
  sides: { codex, hermes },
  launch,
  desktop,
}) => {
  needs('tray');
  const app = await launch(codex);
  await (await app.page()).close();
  await must(hermes, 'send', hermes.write('plan.md', 'plan'));
  await expect.poll(desktop.notifications).toEqual([{ title: 'Verified transfer from hermes', body: 'plan.md' }]);
  await must(codex, 'send', '--note', 'a newer card');
  await desktop.clickNotification();
  await expect(paneOf(await app.page(), 'plan.md')).toBeVisible();
});

test('closing the window keeps the tray icon, and a click on that opens it again', async ({
  sides: { codex },
  launch,
  desktop,
}) => {
  needs('tray');
  const app = await launch(codex);
  await (await app.page()).close();
  const inbox = () => app.electron.windows().filter((page) => page.url().includes('inbox.html'));
  await expect.poll(inbox).toHaveLength(0);
  // The only icon in a tray at the lower right. The tray may take a moment to adopt it.
  await expect(() => {
    execFileSync('xdotool', ['mousemove', '1426', '946', 'click', '1'], { env: { ...codex.env, ...desktop.env } });
    expect(inbox()).toHaveLength(1);
  }).toPass();
});

test('a burst ends as one notification', async ({ sides: { codex, hermes }, launch, desktop }) => {
  needs('tray');
  const held = path.join(hermes.root, 'held');
  for (let n = 0; n < 8; n++) await must(hermes, 'pack', '--note', `note ${n}`, '--out', held);
  await sendDamaged(hermes, codex, 'report.pdf');
  for (const name of readdirSync(held)) copyFileSync(path.join(held, name), path.join(codex.downloads, name));
  await launch(codex, { args: ['--hidden'] });
  await expect.poll(async () => (await desktop.notifications()).at(-1)?.title).toBe('9 updates in Waybill');
  const shown = await desktop.notifications();
  expect(shown.at(-1)?.body.split(' · ').sort()).toEqual(['1 quarantined', '8 arrived']);
  expect(shown.length).toBeLessThan(9);
});

test('a rejection notifies, and the card gives the peer’s reason', async ({
  sides: { codex, hermes },
  launch,
  desktop,
}) => {
  needs('tray');
  await must(hermes, 'config', 'maxUnpackedBytes', '4');
  const page = await (await launch(codex)).page();
  await hermes.watch();
  await drop(page, [codex.write('big.txt', 'more than four bytes')]);
  await expect(cardOf(page, 'big.txt')).toContainText('Rejected there');
  await expect(await choose(page, 'big.txt')).toContainText('hermes rejected it. It is past a size limit.');
  await expect
    .poll(desktop.notifications)
    .toEqual([{ title: 'hermes rejected a transfer', body: 'It is past a size limit.' }]);
  await must(hermes, 'config', 'maxUnpackedBytes', '4000');
  await button(page, 'Retry').click();
  await expect(step(cardOf(page, 'big.txt'), 'Verified there')).toHaveAccessibleName('Done');
});

test('where the system refuses a notification, Waybill shows its own', async ({ sides: { codex, hermes }, launch }) => {
  const app = await launch(codex, { args: ['--hidden'] });
  // What an unsigned build gets on macOS.
  await app.electron.evaluate(({ Notification }) => {
    Notification.prototype.show = function () {
      this.emit('failed', {}, 'not allowed');
    };
  });
  await must(hermes, 'send', '--note', '<b>Look</b>');
  const toast = (await app.page('toast')).getByRole('button');
  await expect(toast).toContainText('<b>Look</b>');
  await toast.dispatchEvent('click').catch(() => undefined);
  await expect(paneOf(await app.page(), 'Look')).toBeVisible();
});

test('a killed worker is replaced, and the window carries on', async ({ sides: { codex, hermes }, launch }) => {
  const app = await launch(codex);
  const page = await app.page();
  await must(hermes, 'send', '--note', 'before');
  await expect(cardOf(page, 'before')).toBeVisible();
  const pid = await workerPid(app);
  process.kill(pid ?? NaN, 'SIGKILL');
  await must(hermes, 'send', '--note', 'meanwhile');
  await choose(page, 'meanwhile');
  await expect(step(cardOf(page, 'meanwhile'), 'Read')).toHaveAccessibleName('Done');
  expect(await workerPid(app)).not.toBe(pid);
  await expect(cardsOf(page)).toHaveCount(2);
});

test('a worker that dies while starting is replaced too, and nothing waits on it', async ({
  sides: { codex, hermes },
  launch,
}) => {
  const app = await launch(codex);
  const page = await app.page();
  await expect(page.getByText('No transfers yet')).toBeVisible();
  const doomed = await app.electron.evaluateHandle(({ utilityProcess }) => {
    const fork = utilityProcess.fork.bind(utilityProcess);
    const state: { pid?: number } = {};
    utilityProcess.fork = (...args) => {
      utilityProcess.fork = fork;
      const child = fork(...args);
      child.postMessage = () => undefined;
      return child.once('spawn', () => (state.pid = child.pid));
    };
    return state;
  });
  const doomedPid = () => doomed.evaluate(({ pid }) => pid);
  process.kill((await workerPid(app)) ?? NaN, 'SIGKILL');
  await expect.poll(doomedPid).toBeDefined();
  const asked = await page.evaluateHandle(() => ({ answer: window.waybill.request('cards', {}) }));
  // Requests are taken in order, so the one above is now waiting.
  await page.evaluate(() => window.waybill.request('connect'));
  process.kill((await doomedPid()) ?? NaN, 'SIGKILL');
  expect(await asked.evaluate(({ answer }) => answer)).toMatchObject({ problem: { code: 'engine-restarted' } });
  await must(hermes, 'send', '--note', 'afterwards');
  await expect(cardOf(page, 'afterwards')).toBeVisible();
});

test('a worker that keeps dying is said so in the window, until one stays up', async ({ sides: { codex }, launch }) => {
  const app = await launch(codex);
  const page = await app.page();
  await expect(page.getByText('No transfers yet')).toBeVisible();
  const doom = await app.electron.evaluateHandle(({ utilityProcess }) => {
    const fork = utilityProcess.fork.bind(utilityProcess);
    utilityProcess.fork = (file, ...rest) => fork(`${file}.missing`, ...rest);
    return { lift: () => void (utilityProcess.fork = fork) };
  });
  process.kill((await workerPid(app)) ?? NaN, 'SIGKILL');
  await expect(page.getByText('engine keeps stopping')).toBeVisible();
  await doom.evaluate(({ lift }) => lift());
  await expect(page.getByText('engine keeps stopping')).toBeHidden();
});

test('a file large enough for the worker’s threads crosses both ways', async ({ sides: { codex, hermes }, launch }) => {
  const page = await (await launch(codex)).page();
  await expect(page.getByText('No transfers yet')).toBeVisible();
  const data = randomBytes(2 ** 26);
  const { transferId } = await hermes.json('send', hermes.write('in.img', data));
  await expect(step(cardOf(page, 'in.img'), 'Unpacked')).toHaveAccessibleName('Done');
  const received = path.join(codex.home, 'inbox', transferId, 'payload', 'in.img');
  await drop(page, [codex.write('out.img', readFileSync(received))]);
  await expect(step(cardOf(page, 'out.img'), 'Handed off')).toHaveAccessibleName('Done');
  const [back] = (await hermes.json<'receive'>('receive')).received;
  expect(readFileSync(path.join(back?.payloadDir ?? '', 'out.img')).equals(data)).toBe(true);
});

// Whatever a test can put in a folder is found without a wake too, so this listens to what the worker is told.
test('waking has the worker rescan', async ({ sides: { codex }, launch }) => {
  const app = await launch(codex);
  await expect((await app.page()).getByText('No transfers yet')).toBeVisible();
  const told = await app.electron.evaluateHandle(({ utilityProcess }) => {
    const fork = utilityProcess.fork.bind(utilityProcess);
    const methods: unknown[] = [];
    utilityProcess.fork = (...args) => {
      const child = fork(...args);
      const post = child.postMessage.bind(child);
      child.postMessage = (message: { method?: string }) => {
        methods.push(message.method);
        post(message);
      };
      return child;
    };
    return methods;
  });
  process.kill((await workerPid(app)) ?? NaN, 'SIGKILL');
  await expect.poll(() => told.jsonValue()).toContain('invoke');
  expect(await told.jsonValue()).not.toContain('rescan');
  await app.electron.evaluate(({ powerMonitor }) => powerMonitor.emit('resume'));
  await expect.poll(() => told.jsonValue()).toContain('rescan');
});

test('a page hears the whole status before any change to it', async ({ sides: { codex }, launch }) => {
  const page = await (await launch(codex)).page();
  await expect(page.getByText('No transfers yet')).toBeVisible();
  // Holds the reloaded page between starting to listen and connecting, while the status changes.
  await page.route('**/inbox.js', (route) => route.abort());
  await page.reload();
  const heard = await page.evaluateHandle(() => {
    const messages: unknown[] = [];
    window.waybill.onPush((message) => messages.push(message));
    return messages;
  });
  await page.evaluate(() => window.waybill.request('init', { name: 'renamed' }));
  await page.evaluate(() => window.waybill.request('connect'));
  await expect
    .poll(() => heard.evaluate((messages) => messages[0]))
    .toMatchObject({ status: { loaded: true, setup: { settings: { name: 'renamed' } } } });
});

test('what the command line does shows up live', async ({ sides: { codex }, launch }) => {
  const page = await (await launch(codex)).page();
  await expect(page.getByText('No transfers yet')).toBeVisible();
  const { transferId } = await codex.json('send', '--note', 'from a terminal');
  await expect(await choose(page, 'from a terminal')).toContainText('not acknowledged yet');
  await page.clock.setFixedTime(Date.now() + 60_000);
  await page.reload();
  await expect(await choose(page, 'from a terminal')).toContainText('hermes has not acknowledged it.');
  await must(codex, 'delete', transferId);
  await expect(cardsOf(page)).toHaveCount(0);
});

test('a page has no Node, and main refuses whatever would let it name a path', async ({ sides: { codex }, launch }) => {
  const page = await (await launch(codex)).page();
  const secret = codex.write('secret.txt', 'secret');
  const answers = await page.evaluate(async (file) => {
    const request = window.waybill.request as (name: string, input: unknown) => Promise<{ problem?: { code: string } }>;
    const outcomes = await Promise.all([
      request('send', { paths: [file] }),
      request('drop', [file]),
      request('constructor', {}),
      request('reply', { id: 'x', paths: [file] }),
      request('verify', { file }),
      request('configure', { codexCommand: file }),
      request('updatePeer', { name: 'hermes', onArrival: { action: 'command', command: [file] } }),
      window.waybill.drop([new File(['made up'], file)], {}),
    ]);
    return [
      typeof require,
      typeof process,
      ...outcomes.map((outcome) => 'problem' in outcome && outcome.problem?.code),
    ];
  }, secret);
  expect(answers).toEqual([
    'undefined',
    'undefined',
    ...Array<string>(3).fill('not-allowed'),
    ...Array<string>(5).fill('bad-input'),
  ]);

  const inlineRan = await page.evaluate(() => {
    document.body.append(Object.assign(document.createElement('script'), { text: 'document.title = "ran"' }));
    return document.title === 'ran';
  });
  expect(inlineRan).toBe(false);
  expect(await page.evaluate(() => window.open('waybill://app/toast.html'))).toBeNull();
});

test('the drop target may not ask for what the inbox may', async ({ sides: { codex }, launch }) => {
  needs('tray');
  const page = await (await launch(codex, { args: ['--hidden'] })).page('drop-target');
  const outcome = await page.evaluate(() => window.waybill.request('cards', {}));
  expect(outcome).toMatchObject({ problem: { code: 'not-allowed' } });
});
