import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import path from 'node:path';
import type { Page } from 'playwright';
import { type App, startApp } from '../e2e/support/app';
import { startDesktop } from '../e2e/support/desktop';
import { setReadingScene, tourReading } from '../e2e/support/reading-tour';
import { PICTURE, setScene } from '../e2e/support/scene';
import { startTailnet } from '../e2e/support/tailnet';
import { tourFirstRun, tourInbox } from '../e2e/support/tour';
import { exchangeGets, setCopiesScene, tourCopies } from '../e2e/support/tour-copies';
import { tourTask } from '../e2e/support/tour-task';
import { tourWork } from '../e2e/support/tour-work';
import { must, openSide, pair, type Side, startSide } from '../e2e/support/waybill';

// Makes the README's picture from the real app on the test tailnet.
// Given a folder, it puts every screen there instead, wide and narrow, in both themes and both languages.
const [gallery] = process.argv.slice(2);
const WIDE = 1200;
const NARROW = 420;

const [tailnet, desktop] = await Promise.all([startTailnet(), startDesktop()]);
const desk = await tailnet.addNode('desk');
const server = await tailnet.addNode('server');
const codex = await startSide('codex', desk);
const hermes = await startSide('hermes', server);
const sides = [codex, hermes];

const tinted = (hue: number) =>
  execFileSync('convert', ['-', '-flop', '-modulate', `100,100,${hue}`, 'png:-'], { input: PICTURE });

async function withApp(side: Side, language: string, width: number, use: (app: App) => Promise<void>) {
  const app = await startApp(side, desktop, { env: { LANGUAGE: language } });
  await (await app.page()).setViewportSize({ width, height: 780 });
  await use(app).finally(app.close);
}

async function newPair() {
  const both = { codex: await startSide('codex'), hermes: await startSide('hermes') };
  sides.push(both.codex, both.hermes);
  await pair(both.codex, both.hermes);
  return both;
}

/** A second peer, and a question that it has answered. */
async function askClaude() {
  const claude = await startSide('claude', await tailnet.addNode('laptop'));
  sides.push(claude);
  await pair(codex, claude);
  const { transferId } = await codex.json('send', '--to', 'claude', '-m', 'Why did the nightly build fail?');
  await must(claude, 'receive');
  await must(claude, 'reply', transferId, '-m', 'The disk was full.');
  await must(codex, 'receive');
}

const inBothThemes = (folder: string, variant: string) => async (screen: string, page: Page) => {
  for (const colorScheme of ['light', 'dark'] as const) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: path.join(folder, `${screen}-${variant}-${colorScheme}.png`) });
  }
};

try {
  await pair(codex, hermes);
  // Any program will do for Hand to Codex to be offered.
  await must(codex, 'config', 'codexCommand', process.execPath);
  await setScene(codex, hermes, { 'cover.png': PICTURE, 'dusk.png': tinted(150), 'spring.png': tinted(70) });
  if (gallery) {
    await tailnet.addNode('ci-runner', { tagged: true });
    for (const [language, width] of (['en', 'ko'] as const).flatMap(
      (each) =>
        [
          [each, WIDE],
          [each, NARROW],
        ] as const,
    )) {
      const fresh = openSide('fresh', desk);
      const visit = inBothThemes(gallery, `${language}-${width}`);
      sides.push(fresh);
      await withApp(codex, language, width, (app) => tourInbox(app, codex, language, visit));
      await withApp(fresh, language, width, (app) => tourFirstRun(app, hermes, language, visit));
      const task = await newPair();
      await withApp(task.codex, language, width, (app) => tourTask(app, task, language, visit));
      const copies = await newPair();
      await setCopiesScene(copies.codex, copies.hermes);
      await withApp(copies.codex, language, width, (app) => tourCopies(app, copies, language, visit));
      await setReadingScene(task.codex, task.hermes);
      await withApp(task.codex, language, width, (app) => tourReading(app, language, visit));
      await tourWork(desktop, language, width, visit);
    }
  } else {
    mkdirSync('docs/images', { recursive: true });
    await askClaude();
    await withApp(codex, 'en', WIDE, async (app) => {
      await exchangeGets(codex, hermes);
      await (await app.page()).setViewportSize({ width: WIDE, height: 860 });
      await tourTask(app, { codex, hermes }, 'en', async (screen, page) => {
        if (screen === 'task-follow-up') await page.screenshot({ path: 'docs/images/inbox.png' });
      });
    });
  }
} finally {
  await Promise.all([...sides, tailnet, desktop].map((each) => each.close()));
}
