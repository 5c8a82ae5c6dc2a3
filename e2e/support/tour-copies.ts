import { execFileSync } from 'node:child_process';
import path from 'node:path';
import type { Locator } from 'playwright';
import { createTranslator, type Language } from '../../src/locales';
import { type App, cardOf, choose } from './app';
import type { Visit } from './tour';
import { must, type Side } from './waybill';

const SETTINGS = ['timeout', 'retries', 'port'];

/** Three settings, too far apart to be one conflict. */
const configOf = (value: number) =>
  SETTINGS.map((name) => `# The ${name} of a request.\n[${name}]\nvalue = ${value}\nunit = "${name}"\n\n`).join('');

function git(side: Side, folder: string, ...args: string[]) {
  const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  execFileSync('git', [...author, ...args], { cwd: path.join(side.root, folder), env: side.env, stdio: 'ignore' });
}

/** Each side gets a file from the other. The app must be running for `us`. */
export async function exchangeGets(us: Side, them: Side): Promise<void> {
  await must(them, 'peer', 'share', us.name, path.dirname(them.write('logs/build.log', 'Passed\n')));
  await must(us, 'peer', 'share', them.name, path.dirname(us.write('figures/sales.csv', 'month,sold\n12,431\n')));
  await must(them, 'get', `${us.name}:figures/sales.csv`);
  const watcher = await them.watch();
  await must(us, 'get', `${them.name}:logs/build.log`);
  await watcher.stop();
}

/** `them` changes every setting of a project, and so has `us`, which has also left the branch that it sent. */
export async function setCopiesScene(us: Side, them: Side): Promise<void> {
  us.write('service/config.toml', configOf(1));
  git(us, 'service', 'init', '-b', 'main');
  git(us, 'service', 'add', '.');
  git(us, 'service', 'commit', '-m', 'Start');
  git(us, 'service', 'switch', '-c', 'tuning');
  git(us, 'service', 'commit', '--allow-empty', '-m', 'Begin to tune');
  const { transferId } = await us.json('send', 'service', '-m', 'Tune the settings');
  await must(them, 'receive');
  await must(them, 'apply', transferId, 'service');
  them.write('service/config.toml', configOf(2));
  await must(them, 'reply', transferId, 'service', '--changes', '-m', 'All three are doubled.');
  git(us, 'service', 'switch', 'main');
  us.write('service/config.toml', configOf(3));

  them.write('handbook/index.md', '# Handbook\n');
  const handbook = await them.json('send', 'handbook');
  await must(us, 'receive');
  for (const copy of ['print/handbook', 'web/handbook']) await must(us, 'apply', handbook.transferId, copy);
  them.write('handbook/index.md', '# The handbook\n');
  await must(them, 'send', 'handbook', '--changes', '-m', 'A better title');
}

/** Stops at each screen of `setCopiesScene`, and at the requests for files that each side has made. */
export async function tourCopies(app: App, sides: Record<'codex' | 'hermes', Side>, language: Language, visit: Visit) {
  const t = createTranslator().getFixedT(language);
  const page = await app.page();
  const button = (name: string) => page.getByRole('button', { name, exact: true }).last();
  const text = (words: string) => page.getByRole('article').getByText(words).last();
  const show = async (screen: string, ready: Locator) => {
    await ready.first().waitFor();
    await visit(screen, page);
  };
  const toList = async () => {
    if (await button(t('pane.back')).isVisible()) await button(t('pane.back')).click();
  };
  const open = (words: string) => toList().then(() => choose(page, words));

  await open('Tune the settings');
  await show('other-branch', text('tuning'));
  await button(t('changes.settle', { count: SETTINGS.length })).click();
  await button(t('changes.side.mine')).click();
  await show('conflict-second-of-three', text('[retries]'));
  await button(t('changes.side.both')).click();
  await button(t('changes.side.theirs')).click();
  await show('other-branch-settled', button(t('changes.applyOnBranch', { branch: 'main' })));
  await button(t('changes.applyOnBranch', { branch: 'main' })).click();
  await show('conflict-mixed', text(t('changes.became.mixed')));

  await open('A better title');
  await button(t('changes.pick')).click();
  await show('several-copies', page.getByRole('menuitem'));
  await page.getByRole('menuitem', { name: 'web' }).click();
  await show('copy-chosen', page.locator('.apply button'));

  await toList();
  await exchangeGets(sides.codex, sides.hermes);
  const got = cardOf(page, t('card.gotFrom', { peer: 'hermes' }));
  await show('get-rows', got.locator('.standing', { hasText: t('step.verified') }));
  await open('build.log');
  await show('get-answered', button(t('action.save')));
  await open('sales.csv');
  await show('get-served', text('sales.csv'));
}
