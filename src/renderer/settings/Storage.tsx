import { useState } from 'react';
import { useTranslation } from 'react-i18next';
import { formatBytes } from '../../core/text/format';
import { problemWords } from '../../locales/phrases';
import { tell } from '../state/notices';
import { act, useAnswer } from '../state/requests';
import { useStatus } from '../state/status';
import { Button } from '../ui/Button';
import { ProblemCallout } from '../ui/Callout';
import { Caption, Choice, Setting, Switch } from '../ui/fields';

const DAYS = ['0', '7', '30', '90', '365'] as const;

/** How much the store holds, and what cleaning up would free, before it is done. */
export function Storage() {
  const { t } = useTranslation();
  const store = useStatus((status) => status.setup?.store);
  const [days, setDays] = useState<(typeof DAYS)[number]>('30');
  const [includeUnread, setIncludeUnread] = useState(false);
  const [cleanings, setCleanings] = useState(0);
  const which = { olderThanSeconds: Number(days) * 86_400, includeUnread };
  const size = useAnswer('storeSize', [], cleanings);
  const revision = useStatus((status) => status.revision);
  const dryRun = useAnswer('prune', [{ ...which, dryRun: true }], `${cleanings} ${revision}`);
  // Cleaning up can't be undone, so it is offered only beside its own count.
  const plan = dryRun.isCurrent ? dryRun.value : undefined;

  const cleanUp = async () => {
    const done = (await act('prune', which))?.value;
    setCleanings((count) => count + 1);
    if (!done) return;
    const freed = t('storage.freed', { size: formatBytes(done.freedBytes) });
    const [first] = done.failed;
    const rest =
      first && t('storage.failed', { count: done.failed.length, why: problemWords(t, first.problem).message });
    tell(rest ? { tone: 'warn', text: `${freed} ${rest}` } : { tone: 'good', text: freed });
  };
  const held = size.value && t('storage.holds', { count: size.value.transfers, size: formatBytes(size.value.bytes) });
  const wouldFree = plan?.pruned.length
    ? t('storage.wouldFree', { count: plan.pruned.length, size: formatBytes(plan.freedBytes) })
    : t('storage.nothing');
  return (
    <section className="stack">
      <div className="row">
        <Caption label={held ?? t('storage.measuring')} hint={store} />
        <Button onPress={() => act('revealOwn', 'store')}>{t('action.reveal')}</Button>
      </div>
      {size.problem && <ProblemCallout problem={size.problem} />}
      <div className="rows">
        <Setting label={t('storage.olderThan')} hint={t('storage.kept')}>
          <Choice
            options={DAYS}
            labelOf={(each) => (each === '0' ? t('storage.anyAge') : t('storage.days', { count: Number(each) }))}
            value={days}
            onChange={setDays}
          />
        </Setting>
        <Switch label={t('storage.includeUnread')} on={includeUnread} onChange={setIncludeUnread} />
        <div className="row">
          <p className="grow" role="status">
            {plan ? wouldFree : t('storage.measuring')}
          </p>
          <Button aria-disabled={!plan?.pruned.length} onPress={() => !!plan?.pruned.length && cleanUp()}>
            {t('storage.cleanUp')}
          </Button>
        </div>
      </div>
    </section>
  );
}
