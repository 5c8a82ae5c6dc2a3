import { Hourglass, LoaderCircle } from 'lucide-react';
import { useTranslation } from 'react-i18next';
import type { Transfer } from '../../core/store/transfer';
import { isOverdue } from '../../core/text/format';
import { isRunning, runningFor } from '../card/standing';
import { useClock } from '../state/clock';
import { act } from '../state/requests';
import { Button } from '../ui/Button';

/** The run that a transfer has set off, here or at the peer, for as long as it lasts. */
export function RunLine({ transfer }: { transfer: Transfer }) {
  return transfer.run && isRunning(transfer) && <Running transfer={transfer} run={transfer.run} />;
}

function Running({
  transfer: { ref, direction, peer },
  run,
}: {
  transfer: Transfer;
  run: NonNullable<Transfer['run']>;
}) {
  const { t } = useTranslation();
  const now = useClock(1000);
  const time = runningFor(t, run, now);
  const isWorking = run.state === 'working' && !isOverdue(run, now);
  const state = isOverdue(run, now) ? 'overdue' : run.stopping ? 'stopping' : isWorking ? 'working' : 'waiting';
  return (
    <div className="run row">
      {isWorking ? <LoaderCircle /> : <Hourglass />}
      <p className="grow" role="timer">
        {t(`run.${direction}.${state}`, { peer, time })}
      </p>
      <Button disabled={run.stopping} onPress={() => act('cancel', { id: ref })}>
        {t('run.stop')}
      </Button>
    </div>
  );
}
