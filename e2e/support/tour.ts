import type { Locator, Page } from 'playwright';
import { createTranslator, type Language } from '../../src/locales';
import { answerPicker, type App, cardOf, choose, openSettings, viewerOf } from './app';
import { tourDrafts } from './tour-drafts';
import type { Side } from './waybill';

export type Visit = (screen: string, page: Page) => Promise<void>;

/** Stops at each screen of an app whose side has the scene of `setScene`. */
export async function tourInbox(app: App, side: Side, language: Language, visit: Visit): Promise<void> {
  const t = createTranslator().getFixedT(language);
  const page = await app.page();
  const press = (name: string, within: Pick<Page, 'getByRole'> = page) =>
    within.getByRole('button', { name }).first().click();
  const stop = async (screen: string, text: string) => {
    await page.getByText(text).first().waitFor();
    await visit(screen, page);
  };
  const viewer = viewerOf(page);
  const show = async (screen: string, ready: Locator) => {
    await ready.first().waitFor();
    await visit(screen, page);
  };
  /** A narrow window shows the list only once the pane has been left. */
  const toList = async () => {
    const back = page.getByRole('button', { name: t('pane.back') });
    if (await back.isVisible()) await back.click();
  };
  const open = async (words: string) => {
    await toList();
    await choose(page, words);
  };
  const openFile = (name: string) => page.getByRole('treeitem', { name }).click();

  await show('list', cardOf(page, '구성안'));
  await open('구성안');
  await show('markdown', viewer.locator('img'));
  await viewer.getByRole('link').click();
  await stop('link', t('viewer.link.open'));
  await openFile('cover.png');
  await show('picture', viewer.getByText(t('frame.fullSize')));
  await press(t('pane.tab.gallery'));
  await show('gallery', viewer.locator('.thumbnail img'));
  await press(t('pane.tab.checks'));
  await press(t('action.more'), page.getByRole('article'));
  await stop('checks-and-menu', t('details.checks'));
  await page.keyboard.press('Escape');
  await open('retries/');
  await show('diff', viewer.locator('ins .hljs-keyword'));
  await openFile('retry.ts');
  await show('code', viewer.locator('.line:not([data-kind]) .hljs-keyword'));
  await open('invoice');
  await show('pdf', viewer.getByText('Invoice'));
  await open('plan.md');
  await stop('review', t('review.round', { round: 2 }));
  await open('skill-guide');
  await show('sent', viewer.getByRole('heading', { name: 'Skill' }));
  await toList();
  await cardOf(page, 'invoice').click({ modifiers: ['Shift'] });
  await cardOf(page, 'invoice').click({ button: 'right' });
  await show('many', page.getByRole('menu'));
  await page.keyboard.press('Escape');
  await page.keyboard.press('Escape');

  await tourDrafts(app, side, language, visit);
  await openSettings(page);
  await press(t('settings.tab.peers'), page.getByRole('dialog'));
  await press(t('peers.edit'));
  await page.getByLabel(t('peers.rule.label')).selectOption('command');
  await stop('settings-peers', t('peers.rule.save'));
  await press(t('settings.tab.folders'), page.getByRole('dialog'));
  await stop('settings-folders', t('folders.watched'));
  await press(t('settings.tab.agents'), page.getByRole('dialog'));
  await stop('settings-agents', 'Claude Code');
  await page.keyboard.press('Escape');

  await press(t('inbox.filter.quarantine'), page.getByRole('group', { name: t('inbox.show') }));
  await open('report.pdf');
  await stop('quarantine', t('step.nothingUnpacked'));
  await toList();
  await page.getByRole('searchbox').fill('nothing like it');
  await stop('empty', t('inbox.empty.search.text'));
}

/** Stops at each screen of first run, on a side that has not been set up, and ends in the trial. */
export async function tourFirstRun(app: App, peer: Side, language: Language, visit: Visit): Promise<void> {
  const t = createTranslator().getFixedT(language);
  const page = await app.page();
  await page.getByLabel(t('welcome.name')).fill('laptop');
  await visit('welcome-name', page);
  await page.keyboard.press('Enter');
  await page.getByLabel(t('welcome.folder')).check();
  await page.getByLabel(t('welcome.peerName')).fill(peer.name);
  await visit('welcome-peer', page);
  await answerPicker(app, [peer.downloads]);
  await page.keyboard.press('Enter');
  await page.getByText(t('welcome.waiting.lead', { peer: peer.name })).waitFor();
  await visit('welcome-pair', page);
  await page.getByRole('button', { name: t('common.back') }).click();
  await page.getByRole('button', { name: t('trial.start') }).click();
  await cardOf(page, 'hello.txt').waitFor();
  await visit('trial', page);
}
