import { expect, type Frame, type Page } from '@playwright/test';
import axe from 'axe-core';
import { setReadingScene, tourReading } from '../support/reading-tour';
import { setScene } from '../support/scene';
import { tourFirstRun, tourInbox } from '../support/tour';
import { setCopiesScene, tourCopies } from '../support/tour-copies';
import { tourTask } from '../support/tour-task';
import { tourWork } from '../support/tour-work';
import { openSide } from '../support/waybill';
import { needs, test } from './fixtures';

/** axe waits on timers, which never fire in the frame of a note or a web page. */
const runsScripts = (frame: Frame) => !frame.parentFrame() || frame.url().includes('/viewer.html');

async function seriousFindings(page: Page): Promise<string[]> {
  const findings: string[] = [];
  // The viewer's frame answers no message from axe, and is checked as a page of its own.
  for (const frame of page.frames().filter(runsScripts)) {
    if (!(await frame.evaluate(() => 'axe' in window))) await frame.evaluate(axe.source);
    const { violations } = await frame.evaluate<axe.AxeResults>('axe.run({ iframes: false })');
    for (const { id, nodes } of violations.filter(({ impact }) => impact === 'serious' || impact === 'critical'))
      findings.push(...nodes.map(({ html, failureSummary = '' }) => `${id}: ${html} ${failureSummary}`));
  }
  return findings;
}

async function audit(screen: string, page: Page) {
  for (const colorScheme of ['light', 'dark'] as const) {
    await page.emulateMedia({ colorScheme });
    let findings: string[] = [];
    // A viewer's frame may be replaced while axe is in it. Only that failure is tried again, never a finding.
    await expect(async () => void (findings = await seriousFindings(page))).toPass({ timeout: 60_000 });
    expect.soft(findings, `${screen}, ${colorScheme}`).toEqual([]);
  }
  const overflowing = await page.evaluate(() =>
    [
      ...document.querySelectorAll(
        'article, .transfer, .stacked, .reply-box, .card, .standing, .pane-head, .file-bar, header, dialog, dialog .one-line:not(h2), .sheet-body, main',
      ),
    ]
      .filter((element) => element.scrollWidth > element.clientWidth)
      .map((element) => element.className),
  );
  expect.soft(overflowing, `${screen} fits its window`).toEqual([]);
}

for (const [language, width] of [
  ['en', 380],
  ['ko', 1200],
] as const) {
  test(`no screen has a serious axe finding, in ${language} at ${width} px`, async ({
    sides: { codex, hermes },
    keep,
    launch,
  }) => {
    test.slow();
    await setScene(codex, hermes);
    await codex.json('config', 'language', language);
    const app = await launch(codex);
    await (await app.page()).setViewportSize({ width, height: 900 });
    await tourInbox(app, codex, language, audit);

    const fresh = await launch(await keep(openSide('fresh')));
    await (await fresh.page()).setViewportSize({ width, height: 1400 });
    await tourFirstRun(fresh, hermes, 'en', audit);
  });

  test(`nor has a task, with its conflicts and its follow-up, in ${language} at ${width} px`, async ({
    sides: { codex, hermes },
    launch,
  }) => {
    test.slow();
    const app = await launch(codex, { env: { LANGUAGE: language } });
    await (await app.page()).setViewportSize({ width, height: 900 });
    await tourTask(app, { codex, hermes }, language, audit);
  });

  test(`nor has a choice of branch, lines or copy, in ${language} at ${width} px`, async ({ sides, launch }) => {
    test.slow();
    await setCopiesScene(sides.codex, sides.hermes);
    const app = await launch(sides.codex, { env: { LANGUAGE: language } });
    await (await app.page()).setViewportSize({ width, height: 900 });
    await tourCopies(app, sides, language, audit);
  });

  test(`nor has reading or getting files, in ${language} at ${width} px`, async ({ sides, launch }) => {
    test.slow();
    await setReadingScene(sides.codex, sides.hermes);
    const app = await launch(sides.codex, { env: { LANGUAGE: language } });
    await (await app.page()).setViewportSize({ width, height: 900 });
    await tourReading(app, language, audit);
  });

  test(`nor has work with Codex, a phone or a server, in ${language} at ${width} px`, async ({ desktop }) => {
    needs('tailnet');
    test.slow();
    await tourWork(desktop, language, width, audit);
  });
}
