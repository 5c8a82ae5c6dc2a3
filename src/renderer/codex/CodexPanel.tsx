import './codex.css';
import { useEffect, useRef } from 'react';
import { useTranslation } from 'react-i18next';
import type { Transfer } from '../../core/store/transfer';
import { type Conversation, loadConversation, useCodexState, useConversations } from '../state/conversations';
import { tell } from '../state/notices';
import { act } from '../state/requests';
import { unsentWork } from '../state/unsent';
import { Button } from '../ui/Button';
import { Form } from '../ui/fields';
import { Item } from './Item';

const prompts = unsentWork<string>('prompts');

export function CodexPanel({ transfer: { transferId: id, peer } }: { transfer: Transfer }) {
  const { t } = useTranslation();
  const conversation = useConversations(({ byId }) => byId[id]);
  const state = useCodexState(id);
  if (!conversation) return null;
  return (
    <section className="codex" aria-label="Codex">
      {conversation.items.length > 0 && <Items conversation={conversation} />}
      <div className="codex-controls stack tight">
        <p className="muted small">Codex · {t(`codex.state.${state}`)}</p>
        <Controls conversation={conversation} peer={peer} />
      </div>
    </section>
  );
}

function Items({ conversation: { transferId, items, state } }: { conversation: Conversation }) {
  const { t } = useTranslation();
  // A reversed column keeps the newest line in view as it streams, until the person scrolls up.
  return (
    <div
      className="codex-log"
      role="log"
      tabIndex={0}
      aria-label={t('codex.log')}
      aria-busy={items.at(-1)?.status === 'running'}
    >
      <div className="stack">
        {items.map((item) => (
          <Item key={item.id} id={transferId} item={item} canAnswer={state === 'running'} />
        ))}
      </div>
    </div>
  );
}

function Controls({ conversation, peer }: { conversation: Conversation; peer: string }) {
  const { t } = useTranslation();
  const { transferId: id, state, items, answer, sentAs } = conversation;
  const prompt = prompts.useWork(id) ?? '';
  const field = useRef<HTMLInputElement>(null);
  const isFirst = items.length === 0;
  useEffect(() => {
    if (isFirst) field.current?.focus({ preventScroll: true });
  }, [isFirst]);

  const hand = async () => {
    prompts.set(id);
    const outcome = await window.waybill.request('hand', { id, prompt: prompt.trim() || t('codex.defaultPrompt') });
    if ('problem' in outcome && outcome.problem.code !== 'stopped' && !prompts.get(id)) prompts.set(id, prompt);
    await loadConversation(id);
    // Most failures are the conversation's last item already.
    const shown = useConversations.getState().byId[id]?.items.at(-1)?.problem?.code;
    if ('problem' in outcome && outcome.problem.code !== shown) tell({ tone: 'bad', problem: outcome.problem });
  };
  if (state === 'elsewhere') return null;
  if (state === 'running') {
    return (
      <div className="row end">
        <Button onPress={() => act('stopCodex', { id })}>{t('codex.stop')}</Button>
      </div>
    );
  }
  const label = t(isFirst ? 'codex.firstPrompt' : 'codex.followUp');
  return (
    <Form className="row wrap" onSubmit={hand}>
      <input
        ref={field}
        aria-label={label}
        placeholder={label}
        value={prompt}
        onChange={(event) => prompts.set(id, event.target.value)}
      />
      <Button type="submit" look={isFirst ? 'primary' : undefined} disabled={!!answer && !prompt.trim()}>
        {t(isFirst ? 'codex.start' : 'codex.ask')}
      </Button>
      {answer && !sentAs && (
        <Button look="primary" onPress={() => act('sendAnswer', { id }).then(() => loadConversation(id))}>
          {t('codex.sendAnswer', { peer })}
        </Button>
      )}
    </Form>
  );
}
