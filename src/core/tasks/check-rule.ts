import type { Engine } from '../engine';
import type { ArrivalRule } from '../settings/schema';
import { withStaging } from '../store/store';
import { misuse } from '../system/errors';
import { fullPath, isWithin, makeDestination } from '../system/files';
import { realPath } from '../system/links';
import { ADAPTERS, launchFor } from './run';

const CHECK_SECONDS = 60;

function checkWorkFolder(engine: Engine, work: string): void {
  const folder = realPath(fullPath(work));
  if ([engine.configDir, engine.store().root].some((own) => isWithin(realPath(own), folder))) {
    throw misuse('work-folder-unsafe', `Tasks can’t run in ${folder}, which is inside Waybill’s own folders.`, {
      fix: 'Choose another, such as ~/work.',
      params: { folder },
    });
  }
  makeDestination(folder);
}

/**
 * Throws what would keep a rule from running tasks, before it is saved: nobody is there to see the first one fail. Any
 * other rule may be set before its agent is installed, and `doctor` then says what is missing.
 */
export async function checkRule(engine: Engine, rule: ArrivalRule): Promise<void> {
  if (rule.network && !rule.work)
    throw misuse('bad-input', 'Only a rule that takes tasks (`--work`) has a network to open.');
  if (rule.work && rule.reply === false) throw misuse('bad-input', 'A rule that takes tasks always replies.');
  if (!rule.work) return;
  const adapter = await ADAPTERS[rule.action]();
  await withStaging(engine.store(), (cwd) =>
    adapter.check({ ...launchFor(engine, rule), cwd, timeoutSeconds: CHECK_SECONDS }, engine),
  );
  checkWorkFolder(engine, rule.work);
}
