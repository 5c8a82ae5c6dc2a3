import { spawn } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Locator } from 'playwright';
import { cardOf, cardsOf, choose, startApp, viewerOf } from '../e2e/support/app';
import { type Desktop, startDesktop } from '../e2e/support/desktop';
import { must, type Side } from '../e2e/support/waybill';
import { ensureElectron } from '../scripts/setup/electron';
import { longestTasks } from './long-tasks';
import { type Benchmark, GiB, type Later, race, time, timesThatOf, waybill } from './measure';
import { crowd, noise, pairedSides } from './samples';

const PROJECT = path.join(import.meta.dirname, '..');
const TICKS_PER_SECOND = 100;
const WARM_UP_MS = 20_000;
const IDLE_MS = 60_000;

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
    await sleep(WARM_UP_MS / 2);
    spawn('xdotool', ['key', 'alt+F4'], { env });
    await sleep(WARM_UP_MS);
    const before = usageOf(child.pid ?? NaN);
    await sleep(IDLE_MS);
    const { seconds, mebibytes } = usageOf(child.pid ?? NaN);
    return { percent: (100 * (seconds - before.seconds)) / (IDLE_MS / 1000), mebibytes };
  } finally {
    child.kill('SIGKILL');
    await sleep(1000);
  }
}

export async function openDesktop(later: Later): Promise<Desktop> {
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
  const few = await pairedSides(later);
  const full = await pairedSides(later);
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

export const responsiveness: Benchmark = async (report, later) => {
  const desktop = await openDesktop(later);
  const { codex, hermes } = await pairedSides(later);
  const app = await startApp(hermes, desktop);
  later(app.close);
  const page = await app.page();
  await sleep(3000);
  const file = noise(codex, GiB);
  async function receive() {
    await waybill(codex, 'send', file, '--wait');
    await cardOf(page, 'noise.bin').waitFor();
    await sleep(1000);
  }
  report(await longestTasks(app, 'during a 1 GiB receive', 100, receive));
};

/** Turns the wheel over a list, and then jumps through its whole length as a drag of the scrollbar does. */
export async function scrollThrough(list: Locator) {
  await list.hover();
  for (let turn = 0; turn < 60; turn++) {
    await list.page().mouse.wheel(0, 400);
    await sleep(30);
  }
  for (let step = 1; step <= 40; step++) {
    await list.evaluate((element, share) => element.scrollTo(0, element.scrollHeight * share), step / 40);
    await sleep(80);
  }
}

/** Starts the app, and waits until it has drawn its list and has nothing left to do. */
async function openSettled(side: Side, desktop: Desktop, later: Later) {
  const app = await startApp(side, desktop);
  later(app.close);
  const page = await app.page();
  await cardsOf(page).first().waitFor();
  await sleep(3000);
  return { app, page };
}

export const scrolling: Benchmark = async (report, later) => {
  const desktop = await openDesktop(later);
  const { codex, hermes } = await pairedSides(later);
  await crowd(codex, hermes, { transfers: 10_000, read: false });
  for (let index = 0; index < 5000; index++) codex.write(`many/${index}.txt`, `File ${index}`);
  await must(codex, 'send', 'many');
  await must(hermes, 'receive');
  const { app, page } = await openSettled(hermes, desktop, later);

  async function scrollList() {
    await scrollThrough(page.getByRole('listbox'));
    await page.locator('[aria-posinset="10001"]').waitFor();
  }
  report(await longestTasks(app, 'scrolling 10,000 transfers', 100, scrollList));

  await page.getByRole('listbox').evaluate((list) => list.scrollTo(0, 0));
  async function scrollFiles() {
    await choose(page, 'many/');
    await scrollThrough(page.getByRole('tree'));
    await page.getByRole('treeitem', { name: '4999.txt' }).click();
    await viewerOf(page).getByText('File 4999').waitFor();
  }
  report(await longestTasks(app, 'opening and scrolling 5,000 files', 100, scrollFiles));
};

export const table: Benchmark = async (report, later) => {
  const desktop = await openDesktop(later);
  const { codex, hermes } = await pairedSides(later);
  const rowOf = (n: number) =>
    `${n},2026-12-${(n % 28) + 1},"Customer ${n % 9973}, Ltd",서울특별시,${(n * 37) % 100_000}.50,${n % 7},order-${n.toString(36)}-shipped,a remark of some length\n`;
  const rows = Array.from({ length: 470_000 }, (_, n) => rowOf(n));
  await must(
    codex,
    'send',
    codex.write('sales.csv', `id,date,customer,city,amount,count,status,remark\n${rows.join('')}`),
  );
  await must(hermes, 'receive');
  const { app, page } = await openSettled(hermes, desktop, later);

  async function read() {
    const start = performance.now();
    await choose(page, 'sales.csv');
    await viewerOf(page).locator('[role=gridcell]').first().waitFor();
    report({ work: 'First rows of a 50 MB table', waybill: time(performance.now() - start) });
    await scrollThrough(viewerOf(page).locator('.grid'));
  }
  report(await longestTasks(app, 'opening and scrolling a 50 MB table', 50, read));
};
