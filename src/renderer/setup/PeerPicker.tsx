import { type ReactNode, useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { Output } from '../../core/api';
import { printableLine } from '../../core/text/printable';
import { codeWords } from '../../locales/phrases';
import { useClock } from '../state/clock';
import { act, useAnswer } from '../state/requests';
import { Button } from '../ui/Button';
import { ProblemCallout } from '../ui/Callout';
import { Caption, Form, Switch } from '../ui/fields';
import { NameField, typedName } from './NameField';

export type Survey = Output<'survey'>;

/** Asks again every few seconds, so that starting Tailscale or another machine shows by itself. */
export const useSurvey = () => useAnswer('survey', [], useClock(3000)).value;

interface Option {
  label: string;
  hint: string;
  disabled?: boolean;
  suggestedName?: string;
  /** Set for a machine that Taildrop reaches: whether it is a phone, which can only be plain. */
  plain?: boolean;
  add: (name: string, plain?: boolean) => Promise<{ value: unknown } | undefined>;
}

interface Props {
  survey: Survey;
  onAdded?: () => void;
  /** A way back. */
  children: ReactNode;
}

export function PeerPicker({ survey, onAdded, children }: Props) {
  const { t } = useTranslation();
  const options: Option[] = [
    ...survey.machines
      .toSorted((a, b) => Number(!!a.unavailable) - Number(!!b.unavailable))
      .map(({ node, os, online, unavailable, suggestedName, plain, direct }) => ({
        label: printableLine(node),
        hint: unavailable
          ? codeWords(t, 'unavailable', unavailable.code, unavailable.why)
          : [
              printableLine(os),
              t(online ? 'peers.online' : 'peers.offline'),
              plain && t('plain.peerHint'),
              direct && t('direct.hint'),
            ]
              .filter(Boolean)
              .join(' · '),
        disabled: !!unavailable,
        suggestedName,
        plain: unavailable || direct ? undefined : plain,
        add: (name: string, asPlain?: boolean) => act('addPeer', { name, node, plain: asPlain }),
      })),
    ...survey.localFolders.map(({ label, folder }, suggestion) => ({
      label: t('welcome.localAgent', { label }),
      hint: folder,
      add: (name: string) => act('addFolderPeer', { name, suggestion }),
    })),
    { label: t('welcome.folder'), hint: t('welcome.folderHint'), add: (name) => act('addFolderPeer', { name }) },
  ];
  const [chosenLabel, choose] = useState<string>();
  const chosen = options.length === 1 ? options[0] : options.find(({ label }) => label === chosenLabel);
  const [noWaybill, setNoWaybill] = useState(false);
  const isPlain = chosen?.plain === true || (chosen?.plain === false && noWaybill);
  const add = async (typed: string) => (await chosen?.add(typedName(typed), isPlain))?.value && onAdded?.();
  return (
    <Form className="stack loose" onSubmit={(field) => add(field('name'))}>
      {survey.problem && <ProblemCallout problem={survey.problem} />}
      <div className="stack tight" role="radiogroup" aria-label={t('welcome.choosePeer')}>
        <p className="label">{t('welcome.choosePeer')}</p>
        {!survey.problem && survey.machines.length === 0 && <p className="muted small">{t('welcome.noMachines')}</p>}
        <div className="machines rows">
          {options.map(({ label, hint, disabled }) => (
            <label key={label} className="row">
              <input
                type="radio"
                name="machine"
                disabled={disabled}
                checked={label === chosen?.label}
                onChange={() => choose(label)}
              />
              <Caption label={label} hint={hint} />
            </label>
          ))}
        </div>
      </div>
      {chosen && (
        <NameField
          key={chosen.label}
          label={t('welcome.peerName')}
          hint={isPlain ? undefined : t('welcome.peerNameHint')}
          defaultValue={chosen.suggestedName}
        />
      )}
      {chosen?.plain === false && (
        <Switch label={t('plain.noWaybill')} hint={t('plain.noWaybillHint')} on={noWaybill} onChange={setNoWaybill} />
      )}
      <div className="row end">
        {children}
        <Button look="primary" type="submit" disabled={!chosen}>
          {t(isPlain ? 'plain.add' : 'welcome.pair')}
        </Button>
      </div>
    </Form>
  );
}
