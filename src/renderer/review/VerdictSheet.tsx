import { X } from 'lucide-react';
import { useTranslation } from 'react-i18next';
import type { Finding } from '../../core/envelope/manifest';
import { titleOf } from '../../locales/phrases';
import { act, useAnswer } from '../state/requests';
import { unsentWork } from '../state/unsent';
import { closeSheetOf } from '../state/view';
import { Button } from '../ui/Button';
import { Choice, Form, Setting, TextArea } from '../ui/fields';
import { Sheet } from '../ui/Sheet';
import { SEVERITIES } from './Round';

const STATUSES = ['changes', 'clean'] as const;

interface Written {
  status: (typeof STATUSES)[number];
  summary: string;
  findings: Finding[];
}

const BLANK: Written = { status: 'changes', summary: '', findings: [] };

const verdicts = unsentWork<Written>('verdicts');

export function VerdictSheet({ id }: { id: string }) {
  const { t } = useTranslation();
  const request = useAnswer('details', [{ id }]).value;
  const written = verdicts.useWork(id) ?? BLANK;
  const { status, summary, findings } = written;
  const write = (change: Partial<Written>) => verdicts.set(id, { ...written, ...change });
  const setFindings = (all: Finding[]) => write({ findings: all });
  const edit = (index: number, change: Partial<Finding>) =>
    setFindings(findings.map((finding, at) => (at === index ? { ...finding, ...change } : finding)));
  const send = async () => {
    if (!(await act('reply', { id, verdict: { ...written, summary: summary.trim() } }))) return;
    closeSheetOf(id);
    verdicts.set(id);
  };
  return (
    <Sheet
      title={
        request ? t('review.answerTitle', { peer: request.peer, title: titleOf(t, request) }) : t('review.verdict')
      }
    >
      <Form onSubmit={send}>
        <Setting label={t('review.verdict')}>
          <Choice
            options={STATUSES}
            labelOf={(each) => t(`review.status.${each}`)}
            value={status}
            onChange={(chosen) => write({ status: chosen })}
          />
        </Setting>
        <TextArea
          data-first
          required
          label={t('review.summary')}
          value={summary}
          onChange={({ target }) => write({ summary: target.value })}
        />
        {findings.map(({ severity, message, path }, index) => (
          <div key={index} className="finding row wrap">
            <Choice
              aria-label={t('review.severityLabel')}
              options={SEVERITIES}
              labelOf={(each) => t(`review.severity.${each}`)}
              value={severity}
              onChange={(chosen) => edit(index, { severity: chosen })}
            />
            <input
              required
              aria-label={t('review.finding')}
              placeholder={t('review.finding')}
              value={message}
              onChange={(event) => edit(index, { message: event.target.value })}
            />
            <input
              aria-label={t('review.path')}
              placeholder={t('review.path')}
              value={path ?? ''}
              onChange={(event) => edit(index, { path: event.target.value || undefined })}
            />
            <Button
              look="quiet icon"
              aria-label={t('common.remove')}
              onPress={() => setFindings(findings.toSpliced(index, 1))}
            >
              <X />
            </Button>
          </div>
        ))}
        <div className="row">
          <Button onPress={() => setFindings([...findings, { severity: 'major', message: '' }])}>
            {t('review.addFinding')}
          </Button>
          <span className="grow" />
          <Button look="primary" type="submit">
            {t('review.send')}
          </Button>
        </div>
      </Form>
    </Sheet>
  );
}
