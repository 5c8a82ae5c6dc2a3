import { spawn } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cardOf, startApp } from '../e2e/support/app';
import { type Desktop, startDesktop } from '../e2e/support/desktop';
import { must, type Side } from '../e2e/support/waybill';
import { ensureElectron } from '../scripts/setup/electron';
import { type Benchmark, GiB, race, timesThatOf, waybill } from './measure';
import { crowd, noise, pairedSides } from './samples';

const PROJECT = path.join(import.meta.dirname, '..');
const TICKS_PER_SECOND = 100;
const [SETTLE_MS, IDLE_MS] = [20_000, 60_000];

const EMPTY_TRAY_APP = `
  const { app, Menu, nativeImage, Tray } = require('electron');
  app.whenReady().then(() => {
    globalThis.tray = new Tray(nativeImage.createFromBitmap(Buffer.alloc(16 * 16 * 4, 255), { width: 16, height: 16 }));
    tray.setContextMenu(Menu.buildFromTemplate([{ role: 'quit' }]));
  });`;

/** CPU seconds and proportional set size, which counts a shared page once, of a process and its descendants. */
function usageOf(pid: number): { seconds: number; mebibytes: number } {
  const read = (file: string) => readFileSync(`/proc/${pid}/${file}`, 'utf8');
  const [user = 0, system = 0] = read('stat')
    .replace(/^.*\) /, '')
    .split(' ')
    .slice(11, 13)
    .map(Number);
  const own = {
    seconds: (user + system) / TICKS_PER_SECOND,
    mebibytes: Number(/^Pss: +(\d+)/m.exec(read('smaps_rollup'))?.[1]) / 1024,
  };
  const children = readdirSync(`/proc/${pid}/task`).flatMap((task) =>
    read(`task/${task}/children`).split(' ').filter(Boolean),
  );
  return children
    .map((child) => usageOf(Number(child)))
    .reduce(
      (sum, { seconds, mebibytes }) => ({ seconds: sum.seconds + seconds, mebibytes: sum.mebibytes + mebibytes }),
      own,
    );
}

/** Without Playwright, whose debugger would be counted too. */
async function idleUsage(side: Side, desktop: Desktop, args: string[]) {
  const electron = await ensureElectron();
  const env = { ...side.env, ...electron.env, ...desktop.env };
  const child = spawn(electron.executable, [...electron.args, ...args], { env, stdio: 'ignore' });
  try {
    await sleep(SETTLE_MS / 2);
    spawn('xdotool', ['key', 'alt+F4'], { env });
    await sleep(SETTLE_MS);
    const before = usageOf(child.pid ?? NaN);
    await sleep(IDLE_MS);
    const { seconds, mebibytes } = usageOf(child.pid ?? NaN);
    return { percent: (100 * (seconds - before.seconds)) / (IDLE_MS / 1000), mebibytes };
  } finally {
    child.kill('SIGKILL');
    await sleep(1000);
  }
}

async function openDesktop(later: Parameters<Benchmark>[1]): Promise<Desktop> {
  const desktop = await startDesktop();
  later(desktop.close);
  return desktop;
}

export const idle: Benchmark = async (report, later) => {
  const desktop = await openDesktop(later);
  const { hermes } = await pairedSides(later);
  const empty = await idleUsage(hermes, desktop, [hermes.write('empty-tray-app.cjs', EMPTY_TRAY_APP)]);
  for (const dropTarget of ['on', 'off']) {
    await must(hermes, 'config', 'dropTarget', dropTarget);
    const { percent, mebibytes } = await idleUsage(hermes, desktop, [PROJECT]);
    const state = `window closed, drop target ${dropTarget}`;
    report({ work: `Idle CPU, ${state}`, waybill: `${percent.toFixed(2)}%`, target: 'under 0.5%', met: percent < 0.5 });
    report(
      timesThatOf(
        `Idle memory, ${state}`,
        mebibytes,
        ['empty tray app', empty.mebibytes],
        1.3,
        (value) => `${value.toFixed(0)} MiB`,
      ),
    );
  }
};

export const firstCards: Benchmark = async (report, later) => {
  const desktop = await openDesktop(later);
  const [few, full] = [await pairedSides(later), await pairedSides(later)];
  await must(few.codex, 'send', few.codex.write('memo.md', 'A memo'));
  await must(few.hermes, 'receive');
  await crowd(full.codex, full.hermes, { transfers: 10_000, read: false });
  const untilCards = (side: Side) => async () => {
    const start = performance.now();
    const app = await startApp(side, desktop);
    await (await app.page()).waitForFunction(() => document.querySelector('[role=option]'));
    const elapsed = performance.now() - start;
    await app.close();
    return elapsed;
  };
  const times = await race(7, { few: { work: untilCards(few.hermes) }, full: { work: untilCards(full.hermes) } });
  report(timesThatOf('Launch to first cards, among 10,000 transfers', times.full, ['one transfer', times.few], 1.5));
};

/** The longest gap between ticks of a 5 ms timer, which no task can have outlasted. It runs in the app. */
function watchGaps() {
  const seen = { longest: 0, last: performance.now() };
  setInterval(() => {
    seen.longest = Math.max(seen.longest, performance.now() - seen.last);
    seen.last = performance.now();
  }, 5);
  return seen;
}

export const responsiveness: Benchmark = async (report, later) => {
  const desktop = await openDesktop(later);
  const { codex, hermes } = await pairedSides(later);
  const app = await startApp(hermes, desktop);
  later(app.close);
  const page = await app.page();
  await sleep(3000);
  const [main, renderer] = [await app.electron.evaluateHandle(watchGaps), await page.evaluateHandle(watchGaps)];
  await waybill(codex, 'send', noise(codex, GiB), '--wait');
  await cardOf(page, 'noise.bin').waitFor();
  await sleep(1000);
  for (const [name, gaps] of Object.entries({ main, renderer })) {
    const longest = await gaps.evaluate((seen) => seen.longest);
    report({
      work: `Longest ${name} task during a 1 GiB receive`,
      waybill: `${longest.toFixed(0)} ms`,
      target: 'at most 100 ms',
      met: longest <= 100,
    });
  }
};
