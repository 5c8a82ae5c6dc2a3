import { useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { ArrivalRule } from '../../core/settings/schema';
import { tell } from '../state/notices';
import { act } from '../state/requests';
import type { Peer } from '../state/status';
import { Button } from '../ui/Button';
import { Choice, Form, Setting, Switch, TextArea } from '../ui/fields';

const ACTIONS = ['none', 'codex', 'hermes', 'claude', 'command'] as const;

export function ArrivalRuleForm({ peer: { name, onArrival: saved } }: { peer: Peer }) {
  const { t } = useTranslation();
  const [action, setAction] = useState<(typeof ACTIONS)[number]>(saved?.action ?? 'none');
  const [reply, setReply] = useState(!!saved?.reply);

  const ruleOf = (field: (name: string) => string): ArrivalRule | null => {
    if (action === 'none') return null;
    const task = { prompt: field('prompt') || undefined, reply };
    return action === 'command'
      ? { action, command: field('command').split(/\s*\n\s*/), ...task }
      : { action, ...task };
  };
  const save = async (field: (name: string) => string) => {
    const answer = await act('setArrivalRule', { name, rule: ruleOf(field) });
    if (answer?.value) tell({ tone: 'good', text: t('common.saved') });
  };
  const savedCommand = saved?.action === 'command' ? saved.command.join('\n') : '';
  return (
    <Form onSubmit={save}>
      <Setting label={t('peers.rule.label')} hint={t('peers.rule.hint')}>
        <Choice options={ACTIONS} labelOf={(each) => t(`peers.rule.${each}`)} value={action} onChange={setAction} />
      </Setting>
      {action !== 'none' && (
        <>
          {action === 'command' && (
            <TextArea required name="command" label={t('peers.rule.commandText')} defaultValue={savedCommand} />
          )}
          <TextArea name="prompt" label={t('peers.rule.prompt')} defaultValue={saved?.prompt} />
          <Switch label={t('peers.rule.reply')} on={reply} onChange={setReply} />
        </>
      )}
      {(action !== 'none' || saved) && (
        <div className="row end">
          <Button type="submit">{t('peers.rule.save')}</Button>
        </div>
      )}
    </Form>
  );
}
