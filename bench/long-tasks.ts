import { readFileSync, rmSync } from 'node:fs';
import * as z from 'zod';
import type { App } from '../e2e/support/app';
import type { Row } from './measure';

const Trace = z.object({
  traceEvents: z.array(
    z.object({
      name: z.string(),
      pid: z.number(),
      tid: z.number(),
      /** Microseconds, by the clock. */
      dur: z.number().default(0),
      args: z.object({ name: z.unknown().optional() }).optional(),
    }),
  ),
});

/** The longest gap between ticks of a 5 ms timer. It runs in the page. */
function watchGaps() {
  const seen = { longest: 0, last: performance.now() };
  setInterval(() => {
    seen.longest = Math.max(seen.longest, performance.now() - seen.last);
    seen.last = performance.now();
  }, 5);
  return seen;
}

type TraceEvent = z.infer<typeof Trace>['traceEvents'][number];

function longestOn(threadName: string, events: TraceEvent[]): number {
  const threadOf = ({ pid, tid }: TraceEvent) => `${pid}:${tid}`;
  const threads = new Set(events.filter(({ args }) => args?.name === threadName).map(threadOf));
  const tasks = events.filter((event) => event.name.endsWith('RunTask') && threads.has(threadOf(event)));
  if (tasks.length === 0) throw new Error(`The trace has no task on ${threadName}.`);
  return tasks.reduce((longest, { dur }) => Math.max(longest, dur), 0) / 1000;
}

/**
 * The longest task during `work`, by Chromium's trace: of the main process, and of the window or any frame in it. A timer
 * may wait longer, for a core or because Chromium holds timers back while a page answers input.
 */
export async function longestTasks(app: App, when: string, mostMs: number, work: () => Promise<void>): Promise<Row> {
  const { electron } = app;
  await electron.evaluate(({ contentTracing }) => contentTracing.startRecording({ included_categories: ['toplevel'] }));
  const gaps = await (await app.page()).evaluateHandle(watchGaps);
  await work();
  const timers = await gaps.evaluate(({ longest }) => longest);
  const traceFile = await electron.evaluate(({ contentTracing }) => contentTracing.stopRecording());
  const { traceEvents } = Trace.parse(JSON.parse(readFileSync(traceFile, 'utf8')));
  rmSync(traceFile);
  const main = longestOn('CrBrowserMain', traceEvents);
  const pages = longestOn('CrRendererMain', traceEvents);
  return {
    work: `Longest task ${when}`,
    waybill: `main ${main.toFixed(0)} ms, window ${pages.toFixed(0)} ms; its timers waited ${timers.toFixed(0)} ms`,
    target: `at most ${mostMs} ms`,
    met: Math.max(main, pages) <= mostMs,
  };
}
