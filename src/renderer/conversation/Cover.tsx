import { ArrowLeft } from 'lucide-react';
import { useEffect, useRef } from 'react';
import { useTranslation } from 'react-i18next';
import type { Output } from '../../core/api';
import { shortId } from '../../core/text/format';
import type { WorkingCopy } from '../../main/ipc/working-copy';
import { useChanges } from '../changes/use-changes';
import { Contents } from '../details/Contents';
import { useAnswer } from '../state/requests';
import { closeContents } from '../state/selection';
import { useStatus } from '../state/status';
import { Button } from '../ui/Button';

/** One transfer's contents, over its conversation. */
export function Cover({ id, copy }: { id: string; copy?: WorkingCopy }) {
  const { t } = useTranslation();
  const revision = useStatus((status) => status.revision);
  const { value: transfer } = useAnswer('details', [{ id }], revision);
  const cover = useRef<HTMLElement>(null);
  useEffect(() => {
    // The arrow keys in the list open what a search has found, and must go on working there.
    const from = document.activeElement;
    if (from?.closest('.list')) return undefined;
    cover.current?.focus();
    return () => (from instanceof HTMLElement ? from.focus({ preventScroll: true }) : undefined);
  }, []);
  return (
    <section ref={cover} className="cover" data-viewer aria-label={t('pane.tabs')} tabIndex={-1}>
      {transfer && <Opened transfer={transfer} copy={copy} />}
    </section>
  );
}

function Opened({ transfer, copy }: { transfer: Output<'details'>; copy?: WorkingCopy }) {
  const { t } = useTranslation();
  const changes = useChanges(transfer);
  return (
    <Contents {...{ transfer, changes, copy }}>
      <Button
        look="quiet icon"
        aria-label={t('conversation.back')}
        title={t('conversation.back')}
        onPress={closeContents}
      >
        <ArrowLeft />
      </Button>
      <code className="muted">{shortId(transfer.transferId)}</code>
    </Contents>
  );
}
