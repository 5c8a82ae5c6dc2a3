import path from 'node:path';
import type { Locator, Page } from 'playwright';
import { createTranslator, type Language } from '../../src/locales';
import { type App, choose, viewerOf } from './app';
import { wavOf } from './samples';
import { must, type Side } from './waybill';

const CITIES = ['서울', 'Lisbon', 'São Paulo', '부산'];
const sale = (n: number) =>
  `${1001 + n};2026-12-${10 + (n % 20)};${CITIES[n % 4] ?? ''};${n * 731},50;Order ${n + 1}, paid by card`;

const RESULTS = {
  'sales.csv': ['order;date;city;amount;remark', ...Array.from({ length: 300 }, (_, n) => sale(n))].join('\r\n'),
  'summary.json': JSON.stringify({ passed: 47, failed: ['retries a 503'], seconds: 12.5, runner: { os: 'linux' } }),
  'tests.log': `${'\x1b[32m✓\x1b[0m waits between tries \x1b[2m12 ms\x1b[0m\n'.repeat(4)}\x1b[1;41m FAIL \x1b[0m \x1b[31mretries a 503\x1b[0m\n\x1b[33mExpected\x1b[0m 5, \x1b[36mgot\x1b[0m \x1b[97m4\x1b[0m\n`,
  'report.html':
    '<script>draw()</script><h1 style="color: teal">Coverage</h1><p>92% of lines. <a href="tests.log">The log</a>',
  'voice.wav': wavOf(3),
};

/** Has `them` send one file of each kind, and each side share a folder with the other. `them` is left answering. */
export async function setReadingScene(us: Side, them: Side): Promise<void> {
  for (const [name, content] of Object.entries(RESULTS)) them.write(`results/${name}`, content);
  await must(them, 'send', 'results');
  them.write('results/older/tests.log', 'Passed');
  await must(them, 'peer', 'share', us.name, path.dirname(them.write('results/.env', 'TOKEN=1')));
  await must(us, 'peer', 'share', them.name, path.dirname(us.write('designs/plan.md', '# Plan')));
  await must(
    us,
    'peer',
    'on-arrival',
    them.name,
    '--work',
    path.dirname(us.write('work/.keep', '')),
    '--',
    process.execPath,
  );
  await them.watch();
}

/** Stops at each kind of file in the viewer, at shares, and at the sheets of the window's menu. */
export async function tourReading(app: App, language: Language, visit: (screen: string, page: Page) => Promise<void>) {
  const t = createTranslator().getFixedT(language);
  const page = await app.page();
  const viewer = viewerOf(page);
  const button = (name: string) => page.getByRole('button', { name, exact: true }).last();
  const show = async (screen: string, ready: Locator) => {
    await ready.first().waitFor();
    await visit(screen, page);
  };
  const fromMenu = async (name: string) => {
    await button(t('menu.label')).click();
    await page.getByRole('menuitem', { name }).click();
  };

  await button(t('menu.label')).click();
  await show('menu', page.getByRole('menuitem'));
  await page.keyboard.press('Escape');
  for (const sheet of ['keys', 'about'] as const) {
    await fromMenu(t(`${sheet}.title`));
    await show(sheet, page.getByRole('dialog').getByText(/Enter|Electron/));
    await page.keyboard.press('Escape');
  }
  await fromMenu(t('settings.title'));
  await button(t('settings.tab.peers')).click();
  await button(t('peers.edit')).click();
  await show('settings-shares', page.getByText('designs'));
  await button(t('peers.rule.save')).scrollIntoViewIfNeeded();
  await show('settings-tasks', page.getByText(t('peers.rule.taskFolder')));
  await page.keyboard.press('Escape');

  await page.getByRole('button', { name: t('get.title') }).click();
  await button('results').click();
  await show('get-files', button('older'));
  await page.keyboard.press('Escape');

  await choose(page, 'results/');
  const files = [
    ['report.html', viewer.frameLocator('iframe').getByText('Coverage')],
    ['summary.json', viewer.locator('.hljs-number')],
    ['tests.log', viewer.getByText('FAIL')],
    ['voice.wav', viewer.locator('audio')],
    ['sales.csv', viewer.getByRole('gridcell')],
  ] as const;
  for (const [name, ready] of files) {
    await page.getByRole('treeitem', { name }).click();
    await show(name.replace('.', '-'), ready);
  }
  await button(t('frame.find')).click();
  await viewer.getByRole('textbox').fill('lisbon');
  await show('find', viewer.getByRole('gridcell', { selected: true }));
  await page.keyboard.press('Escape');
}
