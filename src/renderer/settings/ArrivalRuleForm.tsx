import { useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { ArrivalRule } from '../../core/settings/schema';
import { printableLine } from '../../core/text/printable';
import { tell } from '../state/notices';
import { act } from '../state/requests';
import { type Peer, useStatus } from '../state/status';
import { Button } from '../ui/Button';
import { Callout } from '../ui/Callout';
import { Caption, Choice, Form, Setting, Switch, TextArea } from '../ui/fields';

const ACTIONS = ['none', 'codex', 'hermes', 'claude', 'command'] as const;
const TIME_LIMITS_SECONDS = [600, 1800, 3600, 4 * 3600];

export function ArrivalRuleForm({ peer: { name, onArrival: saved } }: { peer: Peer }) {
  const { t } = useTranslation();
  const [action, setAction] = useState<(typeof ACTIONS)[number]>(saved?.action ?? 'none');
  const [reply, setReply] = useState(!!saved?.reply);
  const [work, setWork] = useState(saved?.work);
  const [network, setNetwork] = useState(!!saved?.network);
  const [timeoutSeconds, setTimeoutSeconds] = useState(saved?.timeoutSeconds);
  const usualLimit = useStatus((status) => status.setup?.settings.codexTimeoutSeconds ?? 0);
  const hasSandbox = action === 'codex' || action === 'claude';

  const ruleOf = (field: (name: string) => string): ArrivalRule | null => {
    if (action === 'none') return null;
    const common = {
      prompt: field('prompt') || undefined,
      reply: reply || !!work,
      work,
      network: (!!work && hasSandbox && network) || undefined,
      timeoutSeconds,
    };
    return action === 'command'
      ? { action, command: field('command').split(/\s*\n\s*/), ...common }
      : { action, ...common };
  };
  const save = async (field: (name: string) => string) => {
    const answer = await act('setArrivalRule', { name, rule: ruleOf(field) });
    if (answer?.value) tell({ tone: 'good', text: t('common.saved') });
  };
  const pickWork = async () => setWork((await act('pickTaskFolder'))?.value ?? work);
  const savedCommand = saved?.action === 'command' ? saved.command.join('\n') : '';
  const limits = [...new Set([0, ...TIME_LIMITS_SECONDS, saved?.timeoutSeconds ?? 0])].toSorted((a, b) => a - b);
  const limitWords = (seconds: number) =>
    seconds % 60 ? t('settings.seconds', { count: seconds }) : t('peers.rule.minutes', { count: seconds / 60 });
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
          <Switch
            label={t('peers.rule.tasks')}
            hint={t('peers.rule.tasksHint', { peer: name })}
            on={!!work}
            onChange={(on) => (on ? pickWork() : setWork(undefined))}
          />
          {work ? (
            <>
              <div className="row well">
                <Caption label={t('peers.rule.taskFolder')} hint={printableLine(work)} />
                <Button onPress={pickWork}>{t('peers.rule.changeFolder')}</Button>
              </div>
              {hasSandbox ? (
                <Switch
                  label={t('peers.rule.network')}
                  hint={t('peers.rule.networkHint')}
                  on={network}
                  onChange={setNetwork}
                />
              ) : (
                <Callout tone="warn" lead={t('peers.rule.noSandbox')} />
              )}
            </>
          ) : (
            <Switch label={t('peers.rule.reply')} on={reply} onChange={setReply} />
          )}
          <Setting label={t('peers.rule.timeLimit')}>
            <Choice
              options={limits.map(String)}
              labelOf={(each) =>
                each === '0' ? t('peers.rule.usualLimit', { time: limitWords(usualLimit) }) : limitWords(Number(each))
              }
              value={timeoutSeconds ?? 0}
              onChange={(each) => setTimeoutSeconds(Number(each) || undefined)}
            />
          </Setting>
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
