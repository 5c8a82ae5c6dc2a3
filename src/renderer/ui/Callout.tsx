import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Problem } from '../../core/system/errors';
import { problemWords } from '../../locales/phrases';

export type Tone = 'plain' | 'info' | 'good' | 'warn' | 'bad';

interface Props {
  tone: Tone;
  lead: string;
  text?: ReactNode;
  /** The actions that help. */
  children?: ReactNode;
}

export function Callout({ tone, lead, text, children }: Props) {
  return (
    <div className="callout row wrap" data-tone={tone}>
      <p>
        <strong>{lead}</strong> {text}
      </p>
      {children && <div className="row wrap">{children}</div>}
    </div>
  );
}

/** Sets any command in the text apart, for copying. */
export const WithCommands = ({ text }: { text: string }) =>
  text.split('`').map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));

/** What is wrong, and its fix. */
export function ProblemCallout({ problem, children }: { problem: Problem; children?: ReactNode }) {
  const { t } = useTranslation();
  const { message, fix } = problemWords(t, problem);
  return (
    <Callout tone={problem.temporary ? 'warn' : 'bad'} lead={message} text={<WithCommands text={fix} />}>
      {children}
    </Callout>
  );
}
