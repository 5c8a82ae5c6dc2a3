import { readFileSync } from 'node:fs';
import { expect, type Page } from '@playwright/test';
import iconv from 'iconv-lite';
import { choose, paneOf, viewerOf, watchShell } from '../support/app';
import { hasRun, MARK, openFile, test } from '../support/reading';
import { wavOf } from '../support/samples';
import { PICTURE } from '../support/scene';
import { must } from '../support/waybill';
import { button } from './fixtures';

test('a table is the same however it was saved, and a cell can be read whole', async ({ show }) => {
  const rows = [
    ['품목', '금액', '비고'],
    ['사과 상자', '1,5', '"첫 줄입니다\n둘째 ""줄""입니다"'],
  ];
  const saved = (delimiter: string) => `${rows.map((row) => row.join(delimiter)).join('\r\n')}\r\n`;
  const files = {
    'a-excel.csv': `\uFEFFsep=;\r\n${saved(';')}`,
    'b-korean.csv': Buffer.from(iconv.encode(saved(';'), 'cp949')),
    'c-unicode.tsv': Buffer.from(`\uFEFF${saved('\t')}`, 'utf16le'),
  };
  const { page } = await show(files);
  const viewer = viewerOf(page);
  for (const [name, facts] of [
    ['a-excel.csv', /B$/],
    ['b-korean.csv', /CP949$/],
    ['c-unicode.tsv', /UTF-16$/],
  ] as const) {
    await openFile(page, name);
    await expect(page.getByRole('region', { name }).getByRole('heading')).toHaveText(facts);
    await expect(viewer.getByRole('columnheader')).toHaveText(['품목', '금액', '비고']);
    await expect(viewer.getByRole('gridcell')).toHaveText(['사과 상자', '1,5', '첫 줄입니다 둘째 "줄"입니다']);
  }
  await viewer.getByRole('gridcell', { name: '1,5' }).click();
  await page.keyboard.press('ArrowRight');
  await expect(viewer.getByLabel('The chosen cell')).toHaveJSProperty('textContent', '첫 줄입니다\n둘째 "줄"입니다');
  await button(page, 'Source').click();
  await expect(viewer.locator('.line')).toHaveCount(3);
});

test('a long, wide table draws only the cells near the view', async ({ show }) => {
  const cells = (row: number) => Array.from({ length: 300 }, (_, column) => `r${row}c${column}`).join();
  const { page } = await show({ 'wide.csv': Array.from({ length: 2001 }, (_, row) => cells(row)).join('\n') });
  const viewer = viewerOf(page);
  await expect(viewer).toContainText('Rows: 2,000 · Columns: 300');
  await viewer.getByRole('grid').evaluate((grid) => grid.scrollTo(grid.scrollWidth, grid.scrollHeight));
  await expect(viewer.getByRole('gridcell', { name: 'r2000c299' })).toBeInViewport();
  await expect(viewer.getByRole('columnheader', { name: 'r0c299' })).toBeInViewport();
  expect(await viewer.getByRole('gridcell').count()).toBeLessThan(2000);
});

test('JSON is laid out without changing a number, and a log has its colours', async ({ show }) => {
  const { page } = await show({
    'a.json': '{"id":12345678901234567890,"name":"\\ud55c\\uae00"}',
    'b.json': '{"cut short',
    'c.log': '\x1b[1;31mFAIL\x1b[0m one\n\x1b[32m10%\r100%\x1b[K\x1b[0m\n',
    'd.js': 'safe();\x1b[8m hidden();',
  });
  const viewer = viewerOf(page);
  const lines = viewer.locator('.line');
  await expect(lines).toHaveText(['{', '"id": 12345678901234567890,', '"name": "한글"', '}']);
  await expect(viewer.locator('.hljs-number')).toHaveCount(1);
  await openFile(page, 'b.json');
  await expect(viewer).toContainText('shown as text.{"cut short');

  await openFile(page, 'c.log');
  await expect(lines).toHaveText(['FAIL one', '10%', '100%']);
  const colourOf = (text: string) => viewer.getByText(text).evaluate((span) => getComputedStyle(span).color);
  expect(await colourOf('100%')).toBe(await colourOf('10%'));
  expect(new Set([await colourOf('FAIL'), await colourOf('one'), await colourOf('100%')]).size).toBe(3);
  await openFile(page, 'd.js');
  await expect(lines).toHaveText(['safe();<U+001B>[8m hidden();']);
});

/** A short film of a canvas, from the browser's own encoder. */
const filmWith = (page: Page) =>
  page.evaluate(async () => {
    const canvas = Object.assign(document.createElement('canvas'), { width: 64, height: 48 });
    const drawing = setInterval(() => canvas.getContext('2d')?.fillRect(0, 0, 64, 48), 20);
    const recorder = new MediaRecorder(canvas.captureStream(), { mimeType: 'video/webm' });
    const recorded = new Promise<BlobEvent>((resolve) => (recorder.ondataavailable = resolve));
    recorder.onstart = () => setTimeout(() => recorder.stop(), 600);
    recorder.start();
    const film = await (await recorded).data.arrayBuffer();
    clearInterval(drawing);
    return [...new Uint8Array(film)];
  });

test('sound and video can be played, and never start by themselves', async ({ show, sides: { hermes } }) => {
  const { page } = await show({ 'a.wav': wavOf(2), 'b.mp4': 'no film' });
  const viewer = viewerOf(page);
  await expect(viewer.locator('audio')).toHaveJSProperty('duration', 2);
  await expect(viewer.locator('audio')).toHaveJSProperty('paused', true);
  await openFile(page, 'b.mp4');
  await expect(viewer).toContainText('This can’t be played here.');

  await must(hermes, 'send', hermes.write('film.webm', Buffer.from(await filmWith(page))));
  await choose(page, 'film.webm');
  const video = viewer.locator('video');
  await expect(video).toHaveJSProperty('videoWidth', 64);
  await expect(video).toHaveJSProperty('paused', true);
  await video.press('Space');
  await expect(video).toHaveJSProperty('ended', true);
});

test('a web page has its own styles and pictures, and no scripts or network', async ({
  show,
  bait: { address, connections },
}) => {
  const { app, page } = await show({
    'a.html': `<!doctype html><meta http-equiv="refresh" content="0; url=${address}"><base href="${address}/">
      <link rel="preconnect" href="${address}"><link rel="stylesheet" href="${address}/a.css">
      <link rel="stylesheet" href="css/own.css"><style>@import "${address}/b.css"; p { background: url(${address}/c) }</style>
      <body onload='${MARK}'><script>${MARK}</script><h1>Report</h1><p style="font-size: 31px">Inline</p>
      <img alt="own" src="own.png"><img alt="remote" src="${address}/d.png" srcset="${address}/e.png 1x">
      <iframe src="${address}"></iframe><object data="${address}"></object><video src="${address}" autoplay></video>
      <svg><image href="${address}/f.png"/></svg><form action="${address}"><button>Submit</button></form>
      <a href="${address}/docs">Docs</a> <a href="notes.txt">Notes</a>`,
    'css/own.css': 'h1 { color: rgb(1, 2, 3) }',
    'notes.txt': 'The notes',
    'own.png': PICTURE,
  });
  const shell = await watchShell(app);
  const viewer = viewerOf(page);
  const inner = viewer.frameLocator('iframe').locator('body');
  await expect(viewer).toContainText('This page’s scripts are not run');
  await expect(inner.getByRole('heading')).toHaveCSS('color', 'rgb(1, 2, 3)');
  await expect(inner.getByText('Inline')).toHaveCSS('font-size', '31px');
  await expect(inner.getByAltText('own')).toHaveJSProperty('naturalWidth', 480);
  await button(inner, 'Submit').click();
  await inner.getByRole('link', { name: 'Docs' }).click();
  await expect(page.getByRole('group', { name: 'Link' })).toContainText(`${address}/docs`);
  await page.keyboard.press('Escape');
  expect(await inner.evaluate((body) => body.ownerDocument.title)).toBe('');

  await inner.getByRole('link', { name: 'Notes' }).click();
  await expect(viewer).toHaveText('The notes');
  expect([await hasRun(page), await shell(), connections()]).toEqual([false, [], 0]);
});

test('a sent file can be read, after the original has changed', async ({ sides: { codex, hermes }, launch }) => {
  await must(codex, 'send', codex.write('plan.md', '# The first plan'));
  await must(hermes, 'receive');
  await must(codex, 'receive');
  codex.write('plan.md', '# Another plan');
  const app = await launch(codex);
  const page = await app.page();
  const shell = await watchShell(app);
  await choose(page, 'plan.md');
  await expect(viewerOf(page).getByRole('heading')).toHaveText('The first plan');
  await expect(paneOf(page)).not.toContainText('as it arrived');

  await button(page, 'More for this file').click();
  await page.getByRole('menuitem', { name: 'Open outside Waybill' }).click();
  const opened: string[][] = [];
  await expect.poll(async () => opened.push(...(await shell()))).toBe(1);
  expect(opened.map(([how, file = '']) => [how, readFileSync(file, 'utf8')])).toEqual([['open', '# The first plan']]);
});
