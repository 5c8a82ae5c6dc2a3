import { rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from '@playwright/test';
import { cardOf, paneOf, viewerOf, watchShell } from '../support/app';
import { clipboardOf, hasRun, MARK, openFile, test } from '../support/reading';
import { CLIENT, pdfOf } from '../support/samples';
import { PICTURE } from '../support/scene';
import { button } from './fixtures';

test('pictures have a gallery, zoom, and next and previous in the order of their numbers', async ({ show }) => {
  const vast = Buffer.from('R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7', 'base64');
  for (const sizeAt of [6, 8]) vast.writeUInt16LE(10_000, sizeAt);
  const { page } = await show({ '2.png': PICTURE, '10.png': PICTURE, 'broken.png': 'no picture', 'vast.gif': vast });
  const viewer = viewerOf(page);
  await expect(viewer.getByRole('button')).toHaveText(['2.png', '10.png', 'broken.png', 'vast.gif']);
  await expect(viewer.locator('img')).toHaveCount(2);

  await viewer.getByRole('button', { name: '2.png' }).click();
  const picture = viewer.getByRole('img', { name: '2.png' });
  await button(viewer, 'Full size').click();
  await expect(picture).toHaveJSProperty('width', 480);
  await button(viewer, 'Zoom in').click();
  await expect(picture).toHaveJSProperty('width', 600);
  await button(viewer, 'Fit').click();
  await expect(picture).toBeInViewport({ ratio: 1 });

  await page.keyboard.press('ArrowRight');
  await expect(viewer.getByRole('img', { name: '10.png' })).toBeVisible();
  await button(page, 'Next file').click();
  await expect(viewer).toHaveText('This picture can’t be shown.');
  await button(page, 'Next file').click();
  await expect(viewer).toHaveText('This picture has too many pixels to show here.');

  await button(page, 'Use the whole window').click();
  await expect(page.getByRole('listbox')).toBeHidden();
  await page.keyboard.press('Escape');
  await expect(page.getByRole('listbox')).toBeVisible();
});

test('code and diffs are in colour, and text can be copied', async ({ show }) => {
  const { app, page } = await show({ ...CLIENT, 'not-a.diff': 'just words' });
  const viewer = viewerOf(page);
  await expect(viewer).toContainText('shown as text');
  await expect(viewer).toContainText('just words');
  await openFile(page, 'retries.diff');
  await expect(viewer.locator('ins').first()).toHaveText("import { withRetries } from './retry';");
  await expect(viewer.locator('del .hljs-number')).toHaveText('100');
  await openFile(page, 'retry.ts');
  await expect(viewer.locator('.hljs-comment')).toHaveText('/** Tries again after a pause that doubles each time. */');
  await button(page, 'Copy text').click();
  await expect.poll(() => clipboardOf(app)).toBe(CLIENT['src/retry.ts']);

  const offered = await app.electron.evaluateHandle(({ Menu }) => {
    const labels: string[] = [];
    Menu.prototype.popup = function () {
      labels.push(...this.items.map(({ label }) => label));
    };
    return labels;
  });
  await viewer.locator('.hljs-comment').selectText();
  await viewer.locator('.hljs-comment').click({ button: 'right' });
  await expect.poll(() => offered.jsonValue()).toEqual(['Copy']);
});

test('long text is shown whole, a few lines at a time', async ({ show }) => {
  const lines = Array.from({ length: 600_000 }, (_, n) => `line ${n + 1}`);
  const { page } = await show({
    'a.log': lines.join('\r\n'),
    'b.js': `${'x'.repeat(3e6)}THE END`,
    'c.bin': Buffer.alloc(9),
  });
  const viewer = viewerOf(page);
  const scrollTo = (text: string) =>
    expect(async () => {
      await viewer.locator('.scroller').evaluate((scroller) => scroller.scrollTo(0, scroller.scrollHeight));
      await expect(viewer.locator('.line').last()).toContainText(text, { timeout: 1000 });
    }).toPass();
  await scrollTo('line 500000');
  await viewer.getByLabel('Part').selectOption('2 / 2');
  await scrollTo('line 600000');
  expect(await viewer.locator('.line').count()).toBeLessThan(200);
  await openFile(page, 'b.js');
  await scrollTo('THE END');
  await openFile(page, 'c.bin');
  await expect(paneOf(page)).toContainText('This kind of file is not shown here.');
});

test('files dropped on the viewer are sent like any others', async ({ show, sides: { codex } }) => {
  const { page } = await show({ 'a.txt': 'Reading this' });
  await expect(viewerOf(page)).toHaveText('Reading this');
  const file = codex.write('dropped.txt', 'dropped');
  const { x = 0, y = 0 } = (await page.locator('.frame').boundingBox()) ?? {};
  const session = await page.context().newCDPSession(page);
  const drag = (type: 'dragEnter' | 'dragOver' | 'drop') =>
    session.send('Input.dispatchDragEvent', {
      type,
      x: x + 99,
      y: y + 99,
      data: { items: [], files: [file], dragOperationsMask: 1 },
    });
  // The system announces a drag again whenever another frame comes to lie under it.
  await expect(async () => {
    await drag('dragEnter');
    await drag('dragOver');
    await expect(page.getByText('Drop to send')).toBeVisible({ timeout: 100 });
  }).toPass({ intervals: [0] });
  await drag('drop');
  await expect(cardOf(page, 'dropped.txt')).toBeVisible();
});

test('only the bytes that arrived are drawn', async ({ show }) => {
  const { page, payload } = await show({
    'a.txt': 'first',
    'b.txt': 'pay 100',
    'c.md': '![Chart](d.png)',
    'd.png': PICTURE,
  });
  await expect(viewerOf(page).getByRole('img', { name: 'Chart' })).toBeVisible();
  writeFileSync(path.join(payload, 'b.txt'), 'pay 900');
  writeFileSync(path.join(payload, 'd.png'), Buffer.concat([PICTURE.subarray(0, -1), Buffer.from('x')]));
  await openFile(page, 'b.txt');
  await expect(paneOf(page)).toContainText('This is the file as it arrived.');
  await expect(viewerOf(page)).toHaveText('pay 100');

  rmSync(path.join(payload, '../../envelope.zip'));
  await openFile(page, 'd.png');
  await expect(page.locator('.frame')).toHaveCount(0);
  await expect(paneOf(page)).toContainText('Waybill no longer keeps a copy of this file');
  await openFile(page, 'c.md');
  await expect(viewerOf(page)).toHaveText('Chart · This picture can’t be shown.');
});

test('hostile Markdown runs nothing and loads nothing, and a link shows its address first', async ({
  show,
  bait,
  sides,
}) => {
  const local = pathToFileURL(sides.codex.write('private.png', PICTURE)).href;
  const disguised = bait.address.replace('//', '//bank.example@');
  const { app, page } = await show({
    'README.md': [
      '# Hostile &#x202E;gpj',
      `<script>${MARK}</script>`,
      `<img src="${bait.address}/tag.png" onerror='${MARK}'><iframe src="${bait.address}"></iframe>`,
      `<meta http-equiv="refresh" content="0; url=${bait.address}"><link rel="preconnect" href="${bait.address}">`,
      `![remote](${bait.address}/pixel.png) ![local](${local}) ![climbing](../../receipt.json) ![own](img/own.png)`,
      `[script](javascript:${MARK}) [file](${local}) [https://bank.example](${disguised}/pay) [next](notes%20one.txt)`,
    ].join('\n\n'),
    'img/own.png': PICTURE,
    'notes one.txt': 'The notes',
  });
  const viewer = viewerOf(page);
  const shell = await watchShell(app);
  const link = page.getByRole('group', { name: 'Link' });
  await expect(viewer.getByRole('heading')).toHaveText('Hostile <U+202E>gpj');
  await expect(viewer).toContainText(`<script>${MARK}</script>`);
  await expect(viewer).toContainText('remote · remote picture, not loaded');
  await expect(viewer).toContainText('climbing · This picture can’t be shown.');
  await expect(viewer.getByRole('img', { name: 'own' })).toHaveJSProperty('naturalWidth', 480);
  await expect(viewer.locator('img, script, iframe, meta, link, [href]')).toHaveCount(1);

  for (const name of ['script', 'file']) {
    await viewer.getByRole('link', { name }).click();
    await expect(link).toContainText('Only web and mail links are opened.');
    await expect(link.getByRole('button')).toHaveText(['Cancel', 'Copy']);
    await button(link, 'Cancel').click();
  }
  const refused = await page.evaluate((address) => window.waybill.request('openLink', address), local);
  expect(refused).toMatchObject({ problem: { code: 'bad-input' } });
  await viewer.getByRole('link', { name: 'bank.example' }).click();
  await expect(link).toContainText(`This link leads to ${new URL(bait.address).host}`);
  expect(await shell()).toEqual([]);
  await button(link, 'Open link').click();
  await expect.poll(shell).toEqual([['browse', `${disguised}/pay`]]);

  await viewer.getByRole('link', { name: 'next' }).click();
  await expect(viewer).toHaveText('The notes');
  expect([await hasRun(page), bait.connections()]).toEqual([false, 0]);
});

test('SVG and HTML never run, and the frame has no bridge and no network', async ({ show, bait }) => {
  const { page } = await show({
    'a.svg': `<svg xmlns="http://www.w3.org/2000/svg" width="90" height="60" onload='${MARK}'>
      <script>${MARK}; fetch("${bait.address}")</script><style>@import url("${bait.address}/a.css");</style>
      <image href="${bait.address}/a.png"/><rect width="90" height="60"/>
      <foreignObject><iframe xmlns="http://www.w3.org/1999/xhtml" src="${bait.address}"/></foreignObject></svg>`,
    'b.html': `<script>${MARK}</script><img src="${bait.address}/b.png">`,
  });
  const viewer = viewerOf(page);
  await expect(viewer.getByRole('img', { name: 'a.svg' })).toHaveJSProperty('naturalWidth', 90);
  await button(page, 'Source').click();
  await expect(viewer).toContainText('<foreignObject>');
  await openFile(page, 'b.html');
  await expect(viewer).toHaveText(`<script>${MARK}</script><img src="${bait.address}/b.png">`);

  // What a script could do if one ever did run there.
  const reached = await viewer.evaluate(
    async (root, [address, mark]) => {
      root.append(Object.assign(document.createElement('script'), { text: mark }));
      const attempts = {
        bridge: () => window.waybill.request('cards', {}),
        parent: () => window.parent.document.title,
        network: () => fetch(address, { mode: 'no-cors' }),
        app: () => fetch('waybill://app/inbox.js', { mode: 'no-cors' }),
        popup: () => (window.open(address) as Window).name,
        ownFiles: () => fetch('viewer.css'),
      };
      const results = await Promise.allSettled(
        Object.values(attempts).map((attempt) => Promise.resolve().then<unknown>(attempt)),
      );
      return Object.keys(attempts).filter((_, index) => results[index]?.status === 'fulfilled');
    },
    [bait.address, MARK] as const,
  );
  expect([reached, await hasRun(page), bait.connections()]).toEqual([['ownFiles'], false, 0]);
});

test('a PDF is drawn page by page, and its scripts and actions are ignored', async ({ show, bait }) => {
  const { app, page } = await show({
    'a.pdf': pdfOf(
      Array.from({ length: 300 }, (_, n) => `Page ${n + 1}`),
      {
        catalog: `/OpenAction << /S /JavaScript /JS (${MARK}; app.launchURL("${bait.address}")) >>`,
        page: `/AA << /O << /S /URI /URI (${bait.address}/opened) >> >>
          /Annots [<< /Subtype /Link /Rect [72 690 300 715] /A << /S /URI /URI (${bait.address}/clicked) >> >>]`,
      },
    ),
    'b.pdf': '%PDF-1.7\nnothing more',
  });
  const viewer = viewerOf(page);
  const shell = await watchShell(app);
  await expect(viewer.getByText('Page 1', { exact: true })).toBeInViewport();
  const inked = await viewer
    .locator('canvas')
    .first()
    .evaluate((canvas: HTMLCanvasElement) =>
      canvas
        .getContext('2d')
        ?.getImageData(0, 0, canvas.width, canvas.height / 4)
        .data.includes(0),
    );
  expect(inked).toBe(true);
  await viewer.getByTitle('/clicked').first().click();
  await expect(page.getByRole('group', { name: 'Link' })).toContainText(`${bait.address}/clicked`);

  await viewer.locator('.scroller').evaluate((scroller) => scroller.scrollTo(0, scroller.scrollHeight));
  await expect(viewer).toContainText('Page 300');
  await expect(viewer).toContainText('300 / 300');
  expect(await viewer.locator('canvas').count()).toBeLessThan(5);
  await openFile(page, 'b.pdf');
  await expect(viewer).toHaveText('This PDF can’t be read.');
  expect([await hasRun(page), await shell(), bait.connections()]).toEqual([false, [], 0]);
});

test('Markdown that hangs the parser is shown as text, and holds up nothing', async ({ show }) => {
  const { page } = await show({ 'a.md': `${'*a_ '.repeat(35_000)}${'b* '.repeat(35_000)}`, 'b.txt': 'The next file' });
  await expect(page.getByText('Preview')).toBeVisible();
  await expect(async () =>
    expect(await viewerOf(page).textContent({ timeout: 1000 })).toContain('shown as text'),
  ).toPass();
  await openFile(page, 'b.txt');
  await expect(viewerOf(page)).toHaveText('The next file');
});
