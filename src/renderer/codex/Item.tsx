import { useTranslation } from 'react-i18next';
import type { CodexItem } from '../../core/store/codex-item';
import { printable } from '../../core/text/printable';
import { act } from '../state/requests';
import { Button } from '../ui/Button';
import { ProblemCallout } from '../ui/Callout';
import { Note } from '../viewer/Note';

const TONES = { running: 'info', asking: 'warn', done: 'good', failed: 'bad', declined: 'plain', stopped: 'plain' };

export function Item({ id, item, canAnswer }: { id: string; item: CodexItem; canAnswer: boolean }) {
  const { t } = useTranslation();
  const { kind, status, text, detail, reason, problem } = item;
  if (problem) return <ProblemCallout problem={problem} />;
  if (kind === 'message') return <Note text={text} />;
  if (kind === 'prompt' || kind === 'problem') {
    return <p className={`prose ${kind}`}>{printable(text)}</p>;
  }
  const answer = (approve: boolean) => act('answerApproval', { id, itemId: item.id, approve });
  return (
    <div className="codex-action stack tight" data-status={status}>
      <div className="row">
        <span className="grow muted small">{t(`codex.kind.${kind}`)}</span>
        <span className="badge" data-tone={TONES[status]}>
          {t(`codex.status.${status}`)}
        </span>
      </div>
      <pre>{printable(text)}</pre>
      {detail && <pre className="muted">{printable(detail)}</pre>}
      {status === 'asking' && reason && <p className="small">{t('codex.reason', { reason })}</p>}
      {status === 'asking' && canAnswer && (
        <div className="row end">
          <Button onPress={() => answer(false)}>{t('codex.decline')}</Button>
          <Button look="primary" onPress={() => answer(true)}>
            {t('codex.approve')}
          </Button>
        </div>
      )}
    </div>
  );
}
