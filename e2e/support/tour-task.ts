import { execFileSync } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import path from 'node:path';
import type { Locator } from 'playwright';
import { createTranslator, type Language } from '../../src/locales';
import { answerPicker, type App, choose, dragOver, drop, refocus, viewerOf } from './app';
import { RETRIES, scriptedWorker, writeClient } from './scene';
import type { Visit } from './tour';
import { must, type Side } from './waybill';

const ANSWER = `Requests now go through \`withRetries\`. **All 48 tests pass.**

- Five tries, and the pause doubles each time.
- A 4xx answer is not retried.`;

/** A project under Git, with a secret and a folder that Git ignores. */
function writeProject(side: Side): string {
  const cwd = writeClient(side);
  side.write('client/.gitignore', 'node_modules/\n.env\n');
  side.write('client/.env', 'TOKEN=1\n');
  side.write('client/node_modules/left-pad/index.js', '');
  for (const args of [
    ['init', '-b', 'main'],
    ['add', '.'],
    ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-m', 'Start'],
  ])
    execFileSync('git', args, { cwd, env: side.env, stdio: 'ignore' });
  return cwd;
}

/** Stops at each screen of a task that codex gives hermes: its run, its answer, a conflict, and a project that hermes sends. */
export async function tourTask(app: App, sides: Record<'codex' | 'hermes', Side>, language: Language, visit: Visit) {
  const { codex, hermes } = sides;
  const t = createTranslator().getFixedT(language);
  const page = await app.page();
  const button = (name: string) => page.getByRole('button', { name, exact: true }).last();
  const show = async (screen: string, ...ready: Locator[]) => {
    for (const each of ready) await each.first().waitFor();
    await visit(screen, page);
  };
  const open = async (words: string) => {
    if (await button(t('pane.back')).isVisible()) await button(t('pane.back')).click();
    await choose(page, words);
  };
  const text = (words: string) => page.getByRole('article').getByText(words);

  const worker = scriptedWorker(hermes);
  await must(hermes, 'peer', 'on-arrival', 'codex', '--work', path.join(hermes.root, 'work'), '--', ...worker.command);
  const watcher = await hermes.watch();
  const client = writeProject(codex);
  await must(codex, 'send', client, '--to', hermes.name, '-m', 'Add retries to the client, and run the tests.');
  await open('client/');
  await show('task-working', button(t('run.stop')), button(t('copy.open')));

  appendFileSync(path.join(client, 'src/request.ts'), '\nexport const TIMEOUT_MS = 5000;\n');
  worker.finish(ANSWER, RETRIES);
  await text(t('changes.will.merged')).click();
  await show('task-diff', viewerOf(page).getByText('tries'));
  await button(t('conversation.back')).click();
  await page.getByRole('checkbox').uncheck();
  await page.getByRole('textbox').fill('Good. Add some jitter too.');
  await button(t('send.send')).click();
  await page.getByRole('timer').filter({ hasText: /[1-9]/ }).waitFor();
  await page.locator('.timeline.full').waitFor({ state: 'detached' });
  await page.getByRole('checkbox').check();
  await page.getByRole('checkbox').blur();
  await page.mouse.move(0, 0);
  await show('task-follow-up', page.frameLocator('.note-text iframe').getByText('All 48'), page.getByRole('checkbox'));

  codex.write('client/README.md', '# The HTTP client\n');
  codex.write('client/src/sleep.ts', 'export const sleep = 1;\n');
  await refocus(page);
  await show('task-conflicts', button(t('changes.settle', { count: 2 })));
  await button(t('changes.settle', { count: 2 })).click();
  await show('task-conflict-lines', text('The HTTP client'));
  await button(t('changes.side.mine')).click();
  await show(
    'task-conflict-file',
    text(t('changes.conflict.removedThere', { peer: 'hermes' })),
    viewerOf(page).getByText('sleep'),
  );
  await button(t('changes.side.theirs')).click();
  await show('task-settled', text(t('changes.standing.settled')));
  await page.locator('.cover .apply button').click();
  await page.locator('.transfer .standing').nth(1).click();
  await show('task-applied', button(t('changes.undo.applied')), text(t('details.signer')));
  await button(t('copy.show')).click();
  await show('task-own-changes', viewerOf(page).getByText('The HTTP client'));
  await button(t('conversation.back')).click();

  const leave = await dragOver(page, [client], page.getByRole('textbox'));
  await show('reply-dragging', text(t('reply.dropNow', { peer: 'hermes' })));
  await leave('dragCancel');
  await drop(page, [client], page.getByRole('textbox'));
  await show('reply-attached', page.getByRole('switch'), page.locator('.reply-box summary'));
  await button(t('send.leaveOut', { name: 'client/' })).click();
  // A card far below the view is not drawn.
  await page.locator('.slot').last().scrollIntoViewIfNeeded();
  await button(t('run.stop')).click();
  await show('task-stopped', text(t('run.short.stopped')));
  await watcher.stop();

  for (const name of ['README.md', 'install.md']) hermes.write(`guide/${name}`, `# ${name}\n`);
  execFileSync('git', ['init', '-q'], { cwd: path.join(hermes.root, 'guide'), env: hermes.env });
  execFileSync('git', ['add', '.'], { cwd: path.join(hermes.root, 'guide'), env: hermes.env });
  await must(hermes, 'send', 'guide', '-m', 'Please check the steps');
  await open('guide/');
  await show('project-received', button(t('action.makeCopy')), viewerOf(page).getByRole('heading'));
  await answerPicker(app, [codex.root]);
  await button(t('action.makeCopy')).click();
  await button(t('copy.open')).waitFor();
  codex.write('guide/install.md', '# Install\n');
  await refocus(page);
  await button(t('copy.show')).click();
  await show('project-edited', viewerOf(page).getByText('# Install'));
}
