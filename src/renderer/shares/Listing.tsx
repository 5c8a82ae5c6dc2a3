import { File, Folder } from 'lucide-react';
import { useEffect, useRef, useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { SharedEntry, SharedListing } from '../../core/envelope/request';
import type { Problem } from '../../core/system/errors';
import { formatBytes } from '../../core/text/format';
import { printableLine } from '../../core/text/printable';
import { modifiedWords } from '../../locales/time';
import { reported } from '../state/requests';
import { type Peer, useStatus } from '../state/status';
import { follow } from '../state/view';
import { Button } from '../ui/Button';
import { Callout, ProblemCallout, WithCommands } from '../ui/Callout';
import { Name } from '../ui/Name';

/** The pages of a folder that have come, and the one that is asked for. */
function usePages(from: string, path: string) {
  const [pages, setPages] = useState<SharedListing[]>([]);
  const [asked, setAsked] = useState<{ cursor?: string } | undefined>({});
  const [problem, setProblem] = useState<Problem>();
  useEffect(() => {
    if (!asked) return undefined;
    const left = new AbortController();
    void window.waybill.request('listShared', { from, path, ...asked }).then((outcome) => {
      if (left.signal.aborted) return;
      if ('value' in outcome) setPages((before) => [...before, outcome.value]);
      else setProblem(outcome.problem);
      setAsked(undefined);
    });
    return () => left.abort();
  }, [from, path, asked]);
  const askForNext = () => {
    setProblem(undefined);
    setAsked({ cursor: pages.at(-1)?.next });
  };
  return { pages, problem, isAsking: !!asked, askForNext };
}

interface Props {
  peer: Peer;
  /** A share's name and the folders below it. Empty for the list of shares. */
  folder: string[];
  onEnter: (name: string) => void;
}

export function Listing({ peer: { name: peer }, folder, onEnter }: Props) {
  const { t } = useTranslation();
  const name = useStatus((status) => status.setup?.settings.name);
  const { pages, problem, isAsking, askForNext } = usePages(peer, folder.join('/'));
  const entries = pages.flatMap((page) => page.entries);
  const last = pages.at(-1);
  const list = useRef<HTMLUListElement>(null);
  const askForMore = () => {
    // The button is about to go, so the focus waits where the new rows will start.
    ((list.current?.lastElementChild as HTMLElement | null) ?? list.current)?.focus({ preventScroll: true });
    askForNext();
  };
  const retry = <Button onPress={askForMore}>{t('get.retry')}</Button>;
  const explained = (words: 'silent' | 'none') => (
    <Callout
      tone={words === 'none' ? 'plain' : 'warn'}
      lead={t(`get.${words}.lead`, { peer })}
      text={<WithCommands text={t(`get.${words}.text`, { name })} />}
    >
      {retry}
    </Callout>
  );
  return (
    <>
      <ul ref={list} tabIndex={-1} aria-busy={isAsking}>
        {entries.map((entry, index) => (
          <Entry key={index} from={peer} path={[...folder, entry.name].join('/')} {...{ entry, onEnter }} />
        ))}
      </ul>
      <div className="after stack" role="status">
        {isAsking && <p className="placeholder muted">{t('get.asking', { peer })}</p>}
        {problem?.code === 'timed-out' && explained('silent')}
        {problem && problem.code !== 'timed-out' && <ProblemCallout problem={problem}>{retry}</ProblemCallout>}
        {last && !isAsking && !problem && (
          <>
            {last.next !== undefined && <Button onPress={askForMore}>{t('get.more')}</Button>}
            {entries.length === 0 &&
              (folder.length === 0 ? explained('none') : <p className="placeholder muted">{t('get.empty')}</p>)}
            {last.leftOut > 0 && <p className="muted small">{t('get.leftOut', { count: last.leftOut })}</p>}
          </>
        )}
      </div>
    </>
  );
}

function Entry({
  from,
  path,
  entry,
  onEnter,
}: { from: string; path: string; entry: SharedEntry } & Pick<Props, 'onEnter'>) {
  const { t, i18n } = useTranslation();
  const { name, type, size, modifiedAt } = entry;
  const [state, setState] = useState<'getting' | 'asked' | { id: string }>();
  const get = async () => {
    setState('getting');
    const outcome = await window.waybill.request('getShared', { from, path });
    // The request stands, and its answer arrives in the inbox whenever it comes.
    if ('problem' in outcome && outcome.problem.code === 'timed-out') setState('asked');
    else setState(reported(outcome)?.value);
  };
  const shownName = <Name text={printableLine(name)} />;
  return (
    <li className="row" tabIndex={-1}>
      {type === 'folder' ? (
        <button type="button" className="entry row grow" onClick={() => onEnter(name)}>
          <Folder /> {shownName}
        </button>
      ) : (
        <span className="entry row grow">
          <File /> {shownName}
        </span>
      )}
      {modifiedAt && <span className="date muted small">{modifiedWords(i18n.language, modifiedAt)}</span>}
      <span className="size muted small">{type === 'file' && formatBytes(size)}</span>
      {typeof state === 'object' ? (
        <Button
          look="primary"
          aria-label={t('get.showNamed', { name })}
          onPress={() => follow({ to: 'card', ...state })}
        >
          {t('get.show')}
        </Button>
      ) : (
        <Button
          aria-label={state ? undefined : t('get.getNamed', { name })}
          aria-disabled={!!state}
          onPress={() => state ?? get()}
        >
          {t(`get.${state ?? 'get'}`)}
        </Button>
      )}
    </li>
  );
}
