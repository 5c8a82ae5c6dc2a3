import type { Locator } from 'playwright';
import { createTranslator, type Language } from '../../src/locales';
import { cardOf, choose, openSettings, startApp, viewerOf } from './app';
import { startCodex } from './codex';
import type { Desktop } from './desktop';
import { pastedLine, startInsideTailnet } from './direct';
import { askToRun, say } from './model';
import { asPhone } from './phone';
import { freePort } from './port';
import { startTailnet } from './tailnet';
import type { Visit } from './tour';
import { must, pair, startSide } from './waybill';

type Keep = <T extends { close: () => Promise<void> }>(starting: Promise<T>) => Promise<T>;

/** A side that has Codex, a review to answer, files from a phone and a tagged server in reach. */
async function setWorkScene(keep: Keep) {
  const tailnet = await keep(startTailnet());
  const codex = await keep(startCodex());
  const desk = await tailnet.addNode('desk');
  const phone = asPhone(await tailnet.addNode('phone'));
  const runner = await tailnet.addNode('runner', { tagged: true });
  const us = await keep(startSide('codex', { socket: desk.socket }));
  const them = await keep(startSide('hermes', await tailnet.addNode('server')));
  const server = await keep(startInsideTailnet('runner', runner, 24455));
  await server.watch();
  await pair(us, them);
  await must(us, 'config', 'directPort', String(await freePort()));
  await must(us, 'config', 'codexCommand', codex.command);
  await them.json<'review'>('review', them.write('plan.md', '# Plan\n'), '--timeout', '0');
  await phone.send(desk, { 'IMG_4021.txt': 'from the phone', 'memo.txt': 'and this' });
  codex.script(askToRun('wc -l payload/plan.md', 'To count its lines'), say('The plan has no rollback step.'));
  return { us, server };
}

/** Stops at the screens that need more than two sides, on a tailnet and an app of its own. */
export async function tourWork(desktop: Desktop, language: Language, width: number, visit: Visit): Promise<void> {
  const started: { close: () => Promise<void> }[] = [];
  const keep: Keep = (starting) => starting.then((thing) => (started.unshift(thing), thing));
  try {
    const { us, server } = await setWorkScene(keep);
    const app = await keep(startApp(us, desktop, { env: { LANGUAGE: language } }));
    const t = createTranslator().getFixedT(language);
    const page = await app.page();
    await page.setViewportSize({ width, height: 780 });
    const button = (name: string) => page.getByRole('button', { name, exact: true }).last();
    const show = async (screen: string, ready: Locator) => {
      await ready.first().waitFor();
      await visit(screen, page);
    };
    const open = async (words: string) => {
      if (await button(t('pane.back')).isVisible()) await button(t('pane.back')).click();
      await choose(page, words);
    };

    await cardOf(page, 'plan.md').waitFor();
    await show('plain-waiting', button(t('plain.takeIn')));
    await button(t('plain.takeIn')).click();
    await show('plain-taken-in', viewerOf(page).getByText('from the phone'));

    await open('plan.md');
    await button(t('review.answer')).click();
    await button(t('review.addFinding')).click();
    await show('verdict', page.getByLabel(t('review.path')));
    await page.keyboard.press('Escape');

    await button(t('action.hand')).click();
    await button(t('codex.start')).click();
    await page.getByText(t('codex.defaultPrompt')).waitFor();
    await show('codex-asking', button(t('codex.approve')));
    await button(t('codex.approve')).click();
    await show('codex-answer', page.getByLabel(t('codex.followUp')));

    await openSettings(page);
    await button(t('settings.tab.peers')).click();
    await button(t('peers.add')).click();
    await page.getByRole('radio', { name: 'runner' }).check();
    await show('direct-picker', button(t('welcome.pair')));
    await button(t('welcome.pair')).click();
    await must(server, ...pastedLine(await page.locator('dialog .direct [role=group] code').innerText()));
    await show('direct-pairing', page.getByRole('dialog').getByText(t('direct.same')));
    await page.keyboard.press('Escape');
    await show('direct-banner', button(t('direct.same')));
  } finally {
    for (const thing of started) await thing.close();
  }
}
